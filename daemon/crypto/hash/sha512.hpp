#pragma once

#include "base/memory/secret.hpp"

/// As much of SHA-512 as an HMAC of a short message with precomputed pads needs.
namespace v2xauth::crypto::sha512 {

using Block = std::array<uint8_t, 128>;
using Midstate = std::array<uint64_t, 8>;
using Digest = std::array<uint8_t, 64>;

/// The high halves of these constants are those of SHA-256.
const Midstate& initial_hash();
const std::array<uint64_t, 80>& round_constants();

void compress(Midstate& state, const Block& block);

/// The padded last block of a message that has one whole block and then `rest`, of at most 111 bytes.
Secret<Block> second_block(ByteView rest);
Secret<Digest> digest_after(const Midstate& first_block, ByteView rest);

}  // namespace v2xauth::crypto::sha512

#pragma once

#include "crypto/hash/sha256/blocks.hpp"

namespace v2xauth::crypto {

/// A key for HMAC-SHA256, with both of its pads already hashed.
struct HmacKey {
  explicit HmacKey(ByteView key);

  /// The HMAC of head || body.
  Secret32 tag(ByteView head, ByteView body = {}) const;

  /// The key, padded with zeros to a whole block.
  Secret<sha::Block> padded;
  Secret<sha::Midstate> inner;
  Secret<sha::Midstate> outer;
};

constexpr uint8_t hmac_inner_pad = 0x36;
constexpr uint8_t hmac_outer_pad = 0x5c;

/// The key, padded with zeros to a whole block, with every byte XORed with `pad`.
template <class Block>
Secret<Block> hmac_pad(ByteView key, uint8_t pad) {
  Secret<Block> block;
  std::copy(key.begin(), key.end(), block.begin());
  for (uint8_t& byte : block) byte ^= pad;
  return block;
}

}  // namespace v2xauth::crypto

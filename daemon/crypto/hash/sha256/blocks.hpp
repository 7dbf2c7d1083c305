#pragma once

#include <endian.h>

#include <cstring>

#include "base/bytes.hpp"
#include "base/memory/secret.hpp"
#include "crypto/hash/sha256/constants.hpp"

/// SHA-256 that can resume from a saved state, which HMAC's precomputed pads need and libraries do not offer.
namespace v2xauth::crypto::sha {

constexpr size_t block_bytes = 64;
using Block = std::array<uint8_t, block_bytes>;
/// The state between two blocks.
using Midstate = std::array<uint32_t, 8>;

void compress(Midstate& state, const uint8_t* blocks, size_t count);
/// Compresses two messages together, which is faster on processors with SHA instructions.
void compress_two(std::array<Midstate, 2>& states, std::array<const uint8_t*, 2> blocks, size_t count);
/// The fallback for processors without SHA instructions.
void compress_portably(Midstate& state, const uint8_t* blocks, size_t count);

inline void write_digest(const Midstate& state, uint8_t* out) {
  Midstate swapped;
  for (size_t i = 0; i < state.size(); ++i) swapped[i] = htobe32(state[i]);
  std::memcpy(out, swapped.data(), sizeof swapped);
}

constexpr size_t padded_size(size_t bytes) { return (bytes + 8) / block_bytes * block_bytes + block_bytes; }

/// Writes head || body with its padding, for a message that starts after `earlier_blocks`.
inline void write_padded(uint8_t* out, ByteView head, ByteView body, size_t earlier_blocks) {
  const size_t size = head.size() + body.size();
  const size_t end = padded_size(size);
  // Zeroing whole blocks needs no call. The padding lies within the last two.
  std::memset(out + end - block_bytes, 0, block_bytes);
  std::memset(out + size / block_bytes * block_bytes, 0, block_bytes);
  std::copy(body.begin(), body.end(), std::copy(head.begin(), head.end(), out));
  out[size] = 0x80;
  const uint64_t bit_count = htobe64(8 * (earlier_blocks * block_bytes + size));
  std::memcpy(out + end - sizeof bit_count, &bit_count, sizeof bit_count);
}

/// Takes a message in pieces, which may be secret.
class Hasher {
 public:
  Hasher() = default;
  Hasher(const Midstate& state, size_t earlier_blocks) : state_(state), blocks_(earlier_blocks) {}

  Hasher& add(ByteView piece);
  Secret32 digest() const;

 private:
  Secret<Midstate> state_ = initial_hash;
  size_t blocks_ = 0;
  Secret<Block> pending_;
  size_t pending_size_ = 0;
};

/// Writes the SHA-256 digest of each message with the processor's SHA instructions, several messages at a
/// time. Without those instructions it writes nothing, and returns false.
bool try_hash_interleaved(std::span<const ByteView> messages, std::span<Bytes32> digests);

}  // namespace v2xauth::crypto::sha

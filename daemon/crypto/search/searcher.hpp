#pragma once

#include "crypto/hash/hash_algorithm.hpp"

/// The search for the modifier of a CGA, which is all that makes one costly to generate.
namespace v2xauth::crypto::search {

using Modifier = std::array<uint8_t, 16>;

/// Find a modifier such that the hash of it and `rest` starts with so many zero bits.
struct Puzzle {
  /// Any but SHA-384.
  HashAlgorithm algorithm = HashAlgorithm::sha1;
  Bytes rest;
  /// At most 32.
  unsigned zero_bits = 0;

  /// Those bits of the digest's first four bytes.
  uint32_t mask() const { return static_cast<uint32_t>(~(uint64_t{UINT32_MAX} >> zero_bits)); }
};

/// It wraps around.
inline Modifier advanced(Modifier modifier, uint64_t steps) {
  __uint128_t carry = steps;
  for (size_t i = modifier.size(); i-- > 0; carry >>= 8)
    modifier[i] = static_cast<uint8_t>(carry += modifier[i]);
  return modifier;
}

inline uint32_t last_word(const Modifier& modifier) {
  return static_cast<uint32_t>(big_endian(ByteView(modifier).last(4)));
}

/// Something that tries modifiers, for one thread at a time.
class Searcher {
 public:
  Searcher() = default;
  Searcher(const Searcher&) = delete;
  Searcher& operator=(const Searcher&) = delete;
  virtual ~Searcher() = default;

  /// The hardware or code path, for people.
  virtual std::string description() const = 0;

  /// How many steps from `first` the first solution lies, if it is among `count` modifiers, which differ only
  /// in their last word. Throws Error if a device has failed.
  virtual std::optional<uint32_t> find(const Puzzle& puzzle, const Modifier& first, uint32_t count) = 0;
};

}  // namespace v2xauth::crypto::search

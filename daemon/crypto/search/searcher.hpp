#pragma once

#include <memory>

#include "base/handle.hpp"
#include "crypto/hash/hash_algorithm.hpp"

/// The search for the modifier of a CGA (RFC 3972), which is the only costly step in generating one.
namespace v2xauth::crypto::search {

using Modifier = std::array<uint8_t, 16>;

/// Asks for a modifier such that hash(modifier || rest) starts with `zero_bits` zero bits.
struct Puzzle {
  /// SHA-384 is not supported.
  HashAlgorithm algorithm = HashAlgorithm::sha1;
  Bytes rest;
  /// At most 32.
  unsigned zero_bits = 0;

  /// The bits of the digest's first four bytes that must be zero.
  uint32_t mask() const { return static_cast<uint32_t>(~(uint64_t{UINT32_MAX} >> zero_bits)); }
};

/// modifier + steps, as a big-endian number that wraps around.
inline Modifier advanced(Modifier modifier, uint64_t steps) {
  __uint128_t carry = steps;
  for (size_t i = modifier.size(); i-- > 0; carry >>= 8)
    modifier[i] = static_cast<uint8_t>(carry += modifier[i]);
  return modifier;
}

inline uint32_t last_word(const Modifier& modifier) {
  return static_cast<uint32_t>(big_endian(ByteView(modifier).last(4)));
}

/// Tries modifiers on a CPU core or a device. A searcher is used by one thread at a time.
class Searcher : public Interface {
 public:
  /// Describes the hardware or code path to the user.
  virtual std::string description() const = 0;

  /// Tries `count` modifiers from `first`, which must differ only in their last word. Returns the offset of
  /// the first solution, if any. Throws Error if a device has failed.
  virtual std::optional<uint32_t> find(const Puzzle& puzzle, const Modifier& first, uint32_t count) = 0;
};

/// A searcher for each vector size that this processor has, from the slowest to the fastest.
std::vector<std::unique_ptr<Searcher>> make_lane_searchers();

#if defined(__x86_64__)
std::optional<uint32_t> find_with_avx2(const Puzzle& puzzle, const Modifier& first, uint32_t count);
std::optional<uint32_t> find_with_avx512(const Puzzle& puzzle, const Modifier& first, uint32_t count);
#endif

}  // namespace v2xauth::crypto::search

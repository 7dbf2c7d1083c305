#pragma once

#include "crypto/hash/hash_algorithm.hpp"

namespace v2xauth::crypto {

/// One verification of RSASSA-PKCS1-v1_5 (RFC 8017, section 8.2), under a key that comes with the job.
/// Nothing is cached for a key, so a new key costs the same as a known one.
struct RsaJob {
  /// A SHA-1 or SHA-256 digest.
  Digest digest;
  /// Odd, and at least 3.
  uint32_t exponent = 0;
  /// The modulus and then the signature, big-endian and equally long. The modulus is odd, has no leading zero
  /// byte, has at least least_modulus_bytes, and fits the largest of `widths`. The signature may be out of
  /// range.
  ByteView data;

  ByteView modulus() const { return data.first(data.size() / 2); }
  ByteView signature() const { return data.last(data.size() / 2); }
};

namespace rsa {

/// Room for the padding of either hash.
constexpr size_t least_modulus_bytes = 64;
/// A job is computed at the smallest of these widths, in bits, that holds its modulus.
inline constexpr std::array<size_t, 4> widths = {1024, 2048, 3072, 4096};

inline size_t width_index(const RsaJob& job) { return (8 * job.modulus().size() - 1) / widths[0]; }

/// Least significant limb first.
using Limbs = std::array<uint64_t, widths.back() / 64>;

/// A job's numbers. The signature is valid if it is below the modulus, and signature^exponent = expected.
struct Operands {
  Operands() = default;
  explicit Operands(const RsaJob& job);

  Limbs modulus;
  Limbs signature;
  Limbs expected;
};

}  // namespace rsa
}  // namespace v2xauth::crypto

#pragma once

#include "base/bytes.hpp"
#include "crypto/processor.hpp"

/// Arithmetic modulo the public modulus of an RSA key whose exponent is 65537.
namespace v2xauth::crypto::rsa {

constexpr uint64_t public_exponent = 65537;
constexpr size_t squarings = 16;
inline constexpr std::array<size_t, 2> key_bits = {2048, 3072};

/// Least significant limb first. Limbs beyond the modulus's length are ignored.
using Number = std::array<uint64_t, 48>;

/// Reads a big-endian number, which must fit `limbs`. The limbs above it become zero.
void read_limbs(ByteView bytes, std::span<uint64_t> limbs);
Number from_big_endian(ByteView bytes);
/// The size of `bytes` must be a multiple of 8.
void to_big_endian(const Number& number, std::span<uint8_t> bytes);

/// A modulus for Montgomery arithmetic, with R = 2^(64 * limbs).
class Modulus {
 public:
  /// Throws Error unless the modulus is odd, and has exactly one of the sizes in `key_bits`.
  explicit Modulus(ByteView big_endian_bytes);

  const Number& value() const { return value_; }
  size_t limbs() const { return limbs_; }
  size_t bytes() const { return 8 * limbs_; }
  size_t bits() const { return 64 * limbs_; }
  /// -1 / value modulo 2^64.
  uint64_t negative_inverse() const { return negative_inverse_; }

  /// out = a * b / R, fully reduced, in constant time. `a` or `b` must be below the modulus. Aliasing is
  /// fine.
  void multiply(uint64_t* out, const uint64_t* a, const uint64_t* b, Instructions instructions) const;

  /// Whether 0 < number < value. This and power_of_two() take variable time.
  bool is_in_range(const Number& number) const;
  Number power_of_two(uint64_t exponent) const;

 private:
  Number value_;
  size_t limbs_;
  uint64_t negative_inverse_;
};

}  // namespace v2xauth::crypto::rsa

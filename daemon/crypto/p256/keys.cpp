#include "crypto/p256/keys.hpp"

#include "crypto/p256/points.hpp"
#include "crypto/p256/portable_arithmetic.hpp"

namespace v2xauth::crypto::p256 {
namespace {

using F = Coordinates<PortableArithmetic>;

U256 square_repeatedly(U256 a, unsigned times) {
  while (times-- > 0) a = F::square(a);
  return a;
}

/// a^((p + 1) / 4), which is a square root of a if it has one.
/// The exponent is ((2^32 - 1) * 2^128 + 2^96 + 1) * 2^94.
U256 root_candidate(const U256& a) {
  U256 power = a;  // a^(2^ones - 1)
  for (unsigned ones = 1; ones < 32; ones *= 2) power = F::multiply(square_repeatedly(power, ones), power);
  power = F::multiply(square_repeatedly(power, 32), a);
  power = F::multiply(square_repeatedly(power, 96), a);
  return square_repeatedly(power, 94);
}

}  // namespace

std::optional<PublicKey> decompress(const Bytes32& x, bool y_is_odd) {
  if (!less(from_bytes(x), prime.value)) return std::nullopt;
  const U256 y_squared = Points<PortableArithmetic>::y_squared_at(F::from_plain(from_bytes(x)));
  const U256 root = root_candidate(y_squared);
  if (F::square(root) != y_squared) return std::nullopt;
  const U256 y = F::to_plain(root);
  return PublicKey{x, to_bytes(y.is_odd() == y_is_odd ? y : F::negate(y))};
}

}  // namespace v2xauth::crypto::p256

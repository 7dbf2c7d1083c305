#pragma once

#include <span>

#include "crypto/p256/inverse.hpp"

namespace v2xauth::crypto::p256 {

/// The two fields, over an arithmetic `A`. An element x is held as x * R, always fully reduced, so equal
/// elements have equal limbs.
template <class A>
struct Coordinates : A {
  static constexpr const Modulus& modulus = prime;

  static U256 negate(const U256& a) { return A::subtract({}, a); }
  static U256 twice(const U256& a) { return A::add(a, a); }
  static U256 from_plain(const U256& a) { return A::multiply(a, prime.r_squared); }
  static U256 to_plain(const U256& a) { return A::multiply(a, {1}); }
};

template <class A>
struct Scalars {
  static constexpr const Modulus& modulus = order;

  static U256 multiply(const U256& a, const U256& b) { return A::multiply(a, b, order); }
  static U256 from_plain(const U256& a) { return multiply(a, order.r_squared); }
};

/// Writes the inverse of each element to `inverses`, with one inversion and three products apiece.
/// No element may be zero: one would spoil them all.
template <class Field>
void invert_all(std::span<const U256> elements, std::span<U256> inverses) {
  const auto invert = [](const U256& a) {
    return Field::multiply(inverse(a, Field::modulus), Field::modulus.r_cubed);
  };
  const size_t count = elements.size();
  if (count < 2) {
    if (count == 1) inverses[0] = invert(elements[0]);
    return;
  }
  // Even and odd elements have a running product each, so that the processor can overlap the two.
  inverses[0] = elements[0];
  inverses[1] = elements[1];
  for (size_t i = 2; i < count; ++i) inverses[i] = Field::multiply(inverses[i - 2], elements[i]);
  const U256 inverse_of_both = invert(Field::multiply(inverses[count - 1], inverses[count - 2]));
  // The inverse of the running product that ends at i, by the parity of i.
  std::array<U256, 2> running;
  running[(count - 1) % 2] = Field::multiply(inverse_of_both, inverses[count - 2]);
  running[count % 2] = Field::multiply(inverse_of_both, inverses[count - 1]);
  for (size_t i = count - 1; i >= 2; --i) {
    inverses[i] = Field::multiply(inverses[i - 2], running[i % 2]);
    running[i % 2] = Field::multiply(elements[i], running[i % 2]);
  }
  inverses[0] = running[0];
  inverses[1] = running[1];
}

}  // namespace v2xauth::crypto::p256

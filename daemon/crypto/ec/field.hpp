#pragma once

#include <span>

#include "crypto/ec/number.hpp"

namespace v2xauth::crypto::ec {

/// A prime field in Montgomery form: an element x is stored as x * R, always fully reduced, so equal elements
/// have equal limbs. A "plain" number is one that is not in Montgomery form.
template <class A>
struct Field : A {
  using Element = typename A::Element;

  static constexpr Element one = A::modulus.r;

  static Element negate(const Element& a) { return A::subtract({}, a); }
  static Element twice(const Element& a) { return A::add(a, a); }
  static constexpr Element from_plain(const Element& a) { return A::multiply(a, A::modulus.r_squared); }
  static Element to_plain(const Element& a) { return A::multiply(a, {1}); }
  static Element invert(const Element& a) { return A::multiply(inverse(a, A::modulus), A::modulus.r_cubed); }
  /// Takes a plain number, and returns 1 / a in Montgomery form.
  static Element invert_plain(const Element& a) { return from_plain(inverse(a, A::modulus)); }
};

/// The hex digits of (p + 1) / 4, from the top. The first is not zero if p's top bit is set.
template <size_t N>
constexpr std::array<uint8_t, 16 * N> root_exponent_digits(const Modulus<N>& prime) {
  Number<N> exponent = shifted_right(prime.value, 2);
  add_in_place(exponent, {1});
  std::array<uint8_t, 16 * N> digits{};
  for (size_t i = 0; i < digits.size(); ++i)
    digits[digits.size() - 1 - i] = exponent[i / 16] >> 4 * (i % 16) & 15;
  return digits;
}

/// a^((p + 1) / 4), which is a square root of a if it has one.
template <class F>
typename F::Element root_candidate(const typename F::Element& a) {
  constexpr auto digits = root_exponent_digits(F::modulus);
  std::array<typename F::Element, 16> powers;
  powers[0] = F::one;
  powers[1] = a;
  for (size_t i = 2; i < powers.size(); ++i) powers[i] = F::multiply(powers[i - 1], a);
  typename F::Element result = powers[digits[0]];
  for (const uint8_t digit : std::span(digits).subspan(1)) {
    for (int bit = 0; bit < 4; ++bit) result = F::square(result);
    if (digit != 0) result = F::multiply(result, powers[digit]);
  }
  return result;
}

/// Batch inversion (Montgomery's trick): one inversion in all, and three products for each element. No
/// element may be zero, which would spoil every result. With F::invert_plain, the inputs are plain numbers.
template <class F, auto Invert = F::invert>
void invert_all(std::span<const typename F::Element> elements, std::span<typename F::Element> inverses) {
  using Element = typename F::Element;
  const size_t count = elements.size();
  if (count < 2) {
    if (count == 1) inverses[0] = Invert(elements[0]);
    return;
  }

  // Even and odd elements have a running product each, so that the processor can overlap the two.
  inverses[0] = elements[0];
  inverses[1] = elements[1];
  for (size_t i = 2; i < count; ++i) inverses[i] = F::multiply(inverses[i - 2], elements[i]);
  const Element inverse_of_both = Invert(F::multiply(inverses[count - 1], inverses[count - 2]));

  // The inverse of the running product that ends at i, by the parity of i.
  std::array<Element, 2> running;
  running[(count - 1) % 2] = F::multiply(inverse_of_both, inverses[count - 2]);
  running[count % 2] = F::multiply(inverse_of_both, inverses[count - 1]);
  for (size_t i = count - 1; i >= 2; --i) {
    inverses[i] = F::multiply(inverses[i - 2], running[i % 2]);
    running[i % 2] = F::multiply(elements[i], running[i % 2]);
  }
  inverses[0] = running[0];
  inverses[1] = running[1];
}

}  // namespace v2xauth::crypto::ec

#pragma once

#include "crypto/ec/number.hpp"

namespace v2xauth::crypto::ec {

/// PortableArithmetic for any modulus, over the carry chains of a processor. `Chains` gives:
///
///   add(a, b)                 a += b; returns the carry, in the form that reduce_once() takes
///   subtract(a, b)            a -= b; returns all ones for a borrow, and otherwise zero
///   set_row(t, a, factor)     t = a * factor; returns the limb above
///   add_row(t, a, factor)     t += a * factor; returns the limb above
///   reduce_once(a, carry, m)  (carry * R + a) mod m, for a value below 2m
template <class Chains, const auto& M>
struct ChainArithmetic {
  using Element = std::remove_cvref_t<decltype(M.value)>;
  static constexpr const auto& modulus = M;

  [[gnu::always_inline]] static Element add(Element a, const Element& b) {
    const uint64_t carry = Chains::add(a, b);
    return Chains::reduce_once(a, carry, M.value);
  }

  [[gnu::always_inline]] static Element subtract(Element a, const Element& b) {
    const uint64_t borrow = Chains::subtract(a, b);
    Chains::add(a, select(borrow, M.value, Element{}));
    return a;
  }

  [[gnu::noinline]] static Element multiply(const Element& a, const Element& b) {
    Element low;
    Element high;
    set_product(low, high, a, b);
    const Element& m = hidden_modulus();
#pragma GCC unroll 6
    for (size_t i = 0; i < Element::limbs; ++i) {
      shift_down(low, Chains::add_row(low, m, low[0] * M.negative_inverse));
    }
    // The low half has reduced to at most M, and the high half is below M.
    const uint64_t carry = Chains::add(low, high);
    return Chains::reduce_once(low, carry, m);
  }

  static Element square(const Element& a) { return multiply(a, a); }

 protected:
  /// high * R + low = a * b
  [[gnu::always_inline]] static void set_product(Element& low, Element& high, const Element& a,
                                                 const Element& b) {
    low[0] = shift_down(high, Chains::set_row(high, a, b[0]));
#pragma GCC unroll 6
    for (size_t i = 1; i < Element::limbs; ++i) low[i] = shift_down(high, Chains::add_row(high, a, b[i]));
  }

 private:
  /// Hides the modulus from the compiler, which on AArch64 would rebuild each limb per row in 4 instructions.
  [[gnu::always_inline]] static const Element& hidden_modulus() {
    const Element* place = &M.value;
    asm("" : "+r"(place));
    return *place;
  }

  /// Shifts `a` down by one limb, with `top` as the new top limb. Returns the limb shifted out.
  [[gnu::always_inline]] static uint64_t shift_down(Element& a, uint64_t top) {
    const uint64_t lowest = a[0];
#pragma GCC unroll 6
    for (size_t i = 1; i < Element::limbs; ++i) a[i - 1] = a[i];
    a[Element::limbs - 1] = top;
    return lowest;
  }
};

}  // namespace v2xauth::crypto::ec

#pragma once

#if defined(__x86_64__)

#include "crypto/ec/mulx_p256.hpp"

namespace v2xauth::crypto::ec {

/// PortableArithmetic with the mulx, adcx and adox instructions, for any modulus.
template <const auto& M>
struct MulxAnyModulus {
  using Element = std::remove_cvref_t<decltype(M.value)>;
  static constexpr const auto& modulus = M;

  [[gnu::always_inline]] static Element add(Element a, const Element& b) {
    const uint64_t carry = mulx::add(a, b);
    return below_modulus(a, carry);
  }

  [[gnu::always_inline]] static Element subtract(Element a, const Element& b) {
    const uint64_t borrow = mulx::subtract(a, b);
    mulx::add(a, select(borrow, M.value, Element{}));
    return a;
  }

  [[gnu::noinline]] static Element multiply(const Element& a, const Element& b) {
    Element low{};
    Element high{};
#pragma GCC unroll 6
    for (size_t i = 0; i < Element::limbs; ++i) low[i] = shift_down(high, mulx::add_row(high, a, b[i]));
#pragma GCC unroll 6
    for (size_t i = 0; i < Element::limbs; ++i) {
      shift_down(low, mulx::add_row(low, M.value, low[0] * M.negative_inverse));
    }
    // The low half has reduced to at most M, and the high half is below M.
    return add(low, high);
  }

  static Element square(const Element& a) { return multiply(a, a); }

 private:
  /// Moves `top` in above the limbs, and returns the lowest.
  [[gnu::always_inline]] static uint64_t shift_down(Element& a, uint64_t top) {
    const uint64_t lowest = a[0];
#pragma GCC unroll 6
    for (size_t i = 1; i < Element::limbs; ++i) a[i - 1] = a[i];
    a[Element::limbs - 1] = top;
    return lowest;
  }

  [[gnu::always_inline]] static Element below_modulus(const Element& a, uint64_t carry) {
    Element reduced = a;
    const uint64_t borrow = mulx::subtract(reduced, M.value);
    return select(borrow & ~carry, a, reduced);
  }
};

template <const auto& M>
using MulxArithmetic = std::conditional_t<is_p256_prime(M), MulxP256, MulxAnyModulus<M>>;

}  // namespace v2xauth::crypto::ec

#endif

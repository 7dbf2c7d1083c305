#pragma once

#include "crypto/ec/number.hpp"

namespace v2xauth::crypto::ec {

/// Arithmetic modulo M in plain C++. Operands and results are below M. Products are Montgomery products:
/// a * b / R.
template <const auto& M>
struct PortableArithmetic {
  using Element = std::remove_cvref_t<decltype(M.value)>;
  static constexpr const auto& modulus = M;

  static constexpr Element add(Element a, const Element& b) {
    const uint64_t carry = add_in_place(a, b);
    return reduce_once(a, carry, M.value);
  }

  static constexpr Element subtract(Element a, const Element& b) {
    const uint64_t borrow = subtract_in_place(a, b);
    add_in_place(a, select(0 - borrow, M.value, Element{}));
    return a;
  }

  /// With M as a constant, the compiler drops the products with limbs such as 0 and 2^64 - 1.
  [[gnu::noinline]] static constexpr Element multiply(const Element& a, const Element& b) {
    Element sum{};
    uint64_t overflow = 0;  // Invariant: overflow * R + sum < 2M.
#pragma GCC unroll 6
    for (size_t i = 0; i < Element::limbs; ++i) {
      const uint64_t product_top = add_product(sum, a, b[i]);
      const uint64_t multiple_top = add_product(sum, M.value, sum[0] * M.negative_inverse);
      const __uint128_t top = static_cast<__uint128_t>(product_top) + multiple_top + overflow;
#pragma GCC unroll 6
      for (size_t j = 1; j < Element::limbs; ++j) sum[j - 1] = sum[j];
      sum[Element::limbs - 1] = static_cast<uint64_t>(top);
      overflow = static_cast<uint64_t>(top >> 64);
    }
    return reduce_once(sum, overflow, M.value);
  }

  static constexpr Element square(const Element& a) { return multiply(a, a); }

 private:
  /// sum += a * factor; returns the limb above.
  [[gnu::always_inline]] static constexpr uint64_t add_product(Element& sum, const Element& a,
                                                               uint64_t factor) {
    uint64_t carry = 0;
#pragma GCC unroll 6
    for (size_t i = 0; i < Element::limbs; ++i) {
      const __uint128_t product = static_cast<__uint128_t>(a[i]) * factor;
      auto low = static_cast<uint64_t>(product);
      auto high = static_cast<uint64_t>(product >> 64);
      high += static_cast<uint64_t>(__builtin_add_overflow(low, sum[i], &low));
      high += static_cast<uint64_t>(__builtin_add_overflow(low, carry, &low));
      sum[i] = low;
      carry = high;
    }
    return carry;
  }
};

}  // namespace v2xauth::crypto::ec

#pragma once

#include "crypto/p256/numbers.hpp"

namespace v2xauth::crypto::p256 {

/// Modular arithmetic in plain C++. Operands and results are below the modulus, which is p unless one is
/// given. Products are Montgomery products: a * b / R.
struct PortableArithmetic {
  static constexpr std::string_view name = "portable";

  static U256 add(U256 a, const U256& b) {
    const uint64_t carry = add_in_place(a, b);
    return reduce_once(a, carry, prime.value);
  }

  static U256 subtract(U256 a, const U256& b) {
    const uint64_t borrow = subtract_in_place(a, b);
    add_in_place(a, select(0 - borrow, prime.value, U256{}));
    return a;
  }

  /// With p as a constant, the compiler drops the products with its limbs 0 and 2^64 - 1.
  static U256 multiply(const U256& a, const U256& b) { return multiply(a, b, prime); }
  static U256 square(const U256& a) { return multiply(a, a); }

  [[gnu::always_inline]] static U256 multiply(const U256& a, const U256& b, const Modulus& modulus) {
    U256 sum{};
    uint64_t overflow = 0;  // Invariant: overflow * 2^256 + sum < 2 * modulus.
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; ++i) {
      const uint64_t product_top = add_product(sum, a, b[i]);
      const uint64_t multiple_top = add_product(sum, modulus.value, sum[0] * modulus.negative_inverse);
      const __uint128_t top = static_cast<__uint128_t>(product_top) + multiple_top + overflow;
      sum = {sum[1], sum[2], sum[3], static_cast<uint64_t>(top)};
      overflow = static_cast<uint64_t>(top >> 64);
    }
    return reduce_once(sum, overflow, modulus.value);
  }

 private:
  /// sum += a * factor; returns the fifth limb.
  [[gnu::always_inline]] static uint64_t add_product(U256& sum, const U256& a, uint64_t factor) {
    uint64_t carry = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; ++i) {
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

}  // namespace v2xauth::crypto::p256

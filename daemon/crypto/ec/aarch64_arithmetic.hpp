#pragma once

#if defined(__aarch64__)

#include "crypto/ec/aarch64_chains.hpp"
#include "crypto/ec/chain_arithmetic.hpp"
#include "crypto/ec/curves.hpp"

namespace v2xauth::crypto::ec {

/// The prime of NIST P-256, whose form lets a product be reduced with no multiplication.
struct Aarch64P256 : ChainArithmetic<Aarch64Chains, NistP256::prime> {
  [[gnu::always_inline]] static U256 multiply(const U256& a, const U256& b) {
    U256 low;
    U256 high;
    set_product(low, high, a, b);
    return reduce(low, high);
  }

  [[gnu::always_inline]] static U256 square(const U256& a) {
    const auto low = [&](size_t i, size_t j) { return a[i] * a[j]; };
    const auto high = [&](size_t i, size_t j) { return Chains::high_half(a[i], a[j]); };
    // The six products of different limbs lie in limbs 1 to 6, and count twice.
    U256 middle = {high(0, 1), high(0, 2), high(0, 3), high(1, 3)};
    uint64_t top = Chains::add(middle, {low(0, 2), low(0, 3), low(1, 3), low(2, 3)}, high(2, 3));
    top = Chains::add(middle, {0, low(1, 2), high(1, 2), 0}, top);
    Number<6> t = {low(0, 1), middle[0], middle[1], middle[2], middle[3], top};
    top = Chains::add(t, t, high(3, 3));
    top = Chains::add(t, {high(0, 0), low(1, 1), high(1, 1), low(2, 2), high(2, 2), low(3, 3)}, top);
    return reduce({low(0, 0), t[0], t[1], t[2]}, {t[3], t[4], t[5], top});
  }

 private:
  using Chains = Aarch64Chains;

  /// (t + q * p) / 2^64 for q = t0, which is (t3, t2, t1) + q * 2^32 + q * (2^64 - 2^32 + 1) * 2^128.
  [[gnu::always_inline]] static U256 reduction_step(const U256& t) {
    U256 next;
    asm("subs %[n2], %[q], %[up]; sbc %[n3], %[q], %[down];"
        "adds %[n0], %[t1], %[up]; adcs %[n1], %[t2], %[down]; adcs %[n2], %[n2], %[t3]; adc %[n3], %[n3], "
        "xzr"
        : [n0] "=&r"(next[0]), [n1] "=&r"(next[1]), [n2] "=&r"(next[2]), [n3] "=&r"(next[3])
        : [q] "r"(t[0]), [up] "r"(t[0] << 32), [down] "r"(t[0] >> 32), [t1] "r"(t[1]), [t2] "r"(t[2]),
          [t3] "r"(t[3])
        : "cc");
    return next;
  }

  /// The low half reduces to at most p, and the high half is below p.
  [[gnu::always_inline]] static U256 reduce(U256 low, const U256& high) {
#pragma GCC unroll 4
    for (size_t i = 0; i < U256::limbs; ++i) low = reduction_step(low);
    return add(low, high);
  }
};

template <const auto& M>
using Aarch64Arithmetic =
    std::conditional_t<is_p256_prime(M), Aarch64P256, ChainArithmetic<Aarch64Chains, M>>;

}  // namespace v2xauth::crypto::ec

#endif

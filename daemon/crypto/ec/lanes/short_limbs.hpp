#pragma once

#include "crypto/ec/lanes/layout.hpp"

namespace v2xauth::crypto::lanes {

/// Lanes for an instruction set `V` that multiplies 32 bits by 32: nine limbs of 29 bits, or fourteen of 28.
/// For each limb, a column takes a product of weight 6 and one from the reduction, which is 63 * 2^58 in all.
///
///   Factor, factors(a)            the operands of a product, in the form that the multiplier takes
///   factor(a)                     the same for one limb
///   set_product, add_product      sum = a * b and sum += a * b
template <class V, const auto& Prime>
struct ShortLimbs : V, Layout<Prime, sizeof(Prime.value) == 32 ? 29 : 28> {
  using Base = Layout<Prime, sizeof(Prime.value) == 32 ? 29 : 28>;
  using Base::limbs;
  using typename V::Vector;
  using Limbs = Vectors<Vector, limbs>;

  static constexpr bool needs_carried = false;

  V2XAUTH_INLINE Limbs product(const Limbs& a_limbs, const Limbs& b_limbs) {
    const auto& a = V::factors(a_limbs);
    Limbs window{};
    V2XAUTH_UNROLL for (size_t row = 0; row < limbs; ++row) {
      const Factor b = V::factor(b_limbs[row]);
      V2XAUTH_UNROLL for (size_t i = 0; i < limbs; ++i) accumulate(window, row, i, b, a[i]);
      reduce_lowest(window);
    }
    return window;
  }

  V2XAUTH_INLINE Limbs square(const Limbs& a_limbs) {
    const auto& a = V::factors(a_limbs);
    Limbs window{};
    V2XAUTH_UNROLL for (size_t row = 0; row < limbs; ++row) {
      const Factor twice = a[row] + a[row];
      V2XAUTH_UNROLL for (size_t i = row; i < limbs; ++i)
          accumulate(window, row, i, i == row ? a[row] : twice, a[i]);
      reduce_lowest(window);
    }
    return window;
  }

  V2XAUTH_INLINE void add_times(Limbs& sum, size_t at, Vector a, uint64_t limb) {
    sum[at] += V::times(a, limb);
  }

 private:
  using Factor = typename V::Factor;

  static constexpr auto reducer_factors = [] {
    Vectors<Factor, limbs> factors{};
    for (size_t i = 0; i < limbs; ++i) factors[i] = Factor{} + static_cast<uint32_t>(Base::reducer[i]);
    return factors;
  }();

  /// The window starts empty, and so does its top column in each row.
  V2XAUTH_INLINE void accumulate(Limbs& window, size_t row, size_t i, Factor a, const Factor& b) {
    row == 0 || i + 1 == limbs ? V::set_product(window[i], a, b) : V::add_product(window[i], a, b);
  }

  /// Clears the lowest column, and moves the window up.
  V2XAUTH_INLINE void reduce_lowest(Limbs& window) {
    const Vector q =
        (Base::ends_in_ones ? window[0] : V::times(window[0], Base::negative_inverse)) & Base::limb_mask;
    V2XAUTH_UNROLL for (size_t i = 0; i < limbs; ++i) {
      if (V::prefers_shifts && std::has_single_bit(Base::reducer[i])) {
        window[i] += q << std::countr_zero(Base::reducer[i]);
        V::keep_in_register(window[i]);
      } else if (Base::reducer[i] != 0) {
        V::add_product(window[i], V::factor(q), reducer_factors[i]);
      }
    }
    window[1] += window[0] >> Base::limb_bits;
    V::keep_in_register(window[1]);
    V2XAUTH_UNROLL for (size_t i = 1; i < limbs; ++i) window[i - 1] = window[i];
    window.back() = Vector{};
  }
};

}  // namespace v2xauth::crypto::lanes

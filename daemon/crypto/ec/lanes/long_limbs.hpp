#pragma once

#include "crypto/ec/lanes/layout.hpp"

namespace v2xauth::crypto::lanes {

/// Lanes of 52-bit limbs, for an instruction set `V` whose multiplier reads 52 bits of each factor.
///
///   add_low_half(sum, a, b)     sum + the low 52 bits of a * b
///   add_high_half(sum, a, b)    sum + the high 52 bits
template <class V, const auto& Prime>
struct LongLimbs : V, Layout<Prime, 52> {
  using Base = Layout<Prime, 52>;
  using Base::limbs;

  static constexpr bool needs_carried = true;

  using typename V::Vector;
  using Limbs = Vectors<Vector, limbs>;

  V2XAUTH_INLINE Limbs product(const Limbs& a, const Limbs& b) {
    Columns columns{};
    V2XAUTH_UNROLL for (size_t row = 0; row < limbs; ++row) {
      V2XAUTH_UNROLL for (size_t i = 0; i < limbs; ++i) accumulate(columns, row + i, a[i], b[row]);
    }
    return reduce(columns);
  }

  V2XAUTH_INLINE Limbs square(const Limbs& a) {
    Columns columns{};
    V2XAUTH_UNROLL for (size_t row = 0; row < limbs; ++row) {
      V2XAUTH_UNROLL for (size_t i = row + 1; i < limbs; ++i) accumulate(columns, row + i, a[i], a[row]);
    }
    V2XAUTH_UNROLL for (Vector& column : columns) column += column;
    V2XAUTH_UNROLL for (size_t i = 0; i < limbs; ++i) accumulate(columns, 2 * i, a[i], a[i]);
    return reduce(columns);
  }

  V2XAUTH_INLINE Vector times(Vector a, uint64_t limb) { return a * limb; }
  V2XAUTH_INLINE void add_times(Limbs& sum, size_t at, Vector a, uint64_t limb) {
    accumulate(sum, at, a, Vector{} + limb);
  }

 private:
  using Columns = std::array<Vector, 2 * limbs>;

  template <class Sum>
  V2XAUTH_INLINE void accumulate(Sum& sum, size_t at, Vector a, Vector b) {
    sum[at] = V::add_low_half(sum[at], a, b);
    sum[at + 1] = V::add_high_half(sum[at + 1], a, b);
  }

  V2XAUTH_INLINE Limbs reduce(Columns& columns) {
    V2XAUTH_UNROLL for (size_t i = 0; i < limbs; ++i) {
      const Vector q = Base::ends_in_ones
                           ? columns[i]
                           : V::add_low_half(Vector{}, columns[i], Vector{} + Base::negative_inverse);
      V2XAUTH_UNROLL for (size_t j = 0; j < limbs; ++j) {
        if (Base::reducer[j] != 0) accumulate(columns, i + j, q, Vector{} + Base::reducer[j]);
      }
      columns[i + 1] += columns[i] >> Base::limb_bits;
    }
    Limbs result;
    V2XAUTH_UNROLL for (size_t i = 0; i < limbs; ++i) result[i] = columns[limbs + i];
    return result;
  }
};

}  // namespace v2xauth::crypto::lanes

#pragma once

#include "crypto/ec/lanes/layout.hpp"

namespace v2xauth::crypto::lanes {

/// Eight lanes of 52-bit limbs, with the multiply-add of AVX-512 IFMA, which reads 52 bits of a limb.
template <const auto& Prime>
struct Ifma : Layout<Prime, 52> {
  using Base = Layout<Prime, 52>;
  using Base::limbs;

  static constexpr size_t width = 8;
  static constexpr bool needs_carried = true;

  using Vector = uint64_t __attribute__((vector_size(64)));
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

  V2XAUTH_INLINE std::array<Vector, 4> gather(const std::array<const uint64_t*, width>& places) {
    const auto two = [&](size_t lane) __attribute__((always_inline)) {
      const __m256i first = _mm256_loadu_si256(reinterpret_cast<const __m256i_u*>(places[lane]));
      const __m256i second = _mm256_loadu_si256(reinterpret_cast<const __m256i_u*>(places[lane + 2]));
      return _mm512_maskz_inserti64x4(0xff, _mm512_castsi256_si512(first), second, 1);
    };
    // After the unpacking, each quarter holds one word of two neighbouring lanes.
    const auto low = [&](size_t lane) __attribute__((always_inline)) {
      return _mm512_maskz_unpacklo_epi64(0xff, two(lane), two(lane + 1));
    };
    const auto high = [&](size_t lane) __attribute__((always_inline)) {
      return _mm512_maskz_unpackhi_epi64(0xff, two(lane), two(lane + 1));
    };
    constexpr int even_quarters = 0x88;
    constexpr int odd_quarters = 0xdd;
    return {Vector(_mm512_maskz_shuffle_i64x2(0xff, low(0), low(4), even_quarters)),
            Vector(_mm512_maskz_shuffle_i64x2(0xff, high(0), high(4), even_quarters)),
            Vector(_mm512_maskz_shuffle_i64x2(0xff, low(0), low(4), odd_quarters)),
            Vector(_mm512_maskz_shuffle_i64x2(0xff, high(0), high(4), odd_quarters))};
  }

  V2XAUTH_INLINE unsigned zero_lanes(Vector a) { return _mm512_testn_epi64_mask(__m512i(a), __m512i(a)); }

 private:
  using Columns = std::array<Vector, 2 * limbs>;

  V2XAUTH_INLINE Vector add_low_half(Vector sum, Vector a, Vector b) {
    return Vector(_mm512_madd52lo_epu64(__m512i(sum), __m512i(a), __m512i(b)));
  }

  template <class Sum>
  V2XAUTH_INLINE void accumulate(Sum& sum, size_t at, Vector a, Vector b) {
    sum[at] = add_low_half(sum[at], a, b);
    sum[at + 1] = Vector(_mm512_madd52hi_epu64(__m512i(sum[at + 1]), __m512i(a), __m512i(b)));
  }

  V2XAUTH_INLINE Limbs reduce(Columns& columns) {
    V2XAUTH_UNROLL for (size_t i = 0; i < limbs; ++i) {
      const Vector q = Base::ends_in_ones
                           ? columns[i]
                           : add_low_half(Vector{}, columns[i], Vector{} + Base::negative_inverse);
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

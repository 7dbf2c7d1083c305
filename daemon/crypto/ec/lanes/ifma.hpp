#pragma once

#include "crypto/ec/lanes/target.hpp"

namespace v2xauth::crypto::lanes {

/// Eight lanes of five 52-bit limbs, with the multiply-add of AVX-512 IFMA, which reads 52 bits of a limb.
struct Ifma {
  static constexpr size_t width = 8;
  static constexpr unsigned limb_bits = 52;
  static constexpr size_t limbs = 5;
  static constexpr bool needs_carried = true;

  using Vector = uint64_t __attribute__((vector_size(64)));
  using Element = Vectors<Vector, limbs>;

  V2XAUTH_INLINE Element product(const Element& a, const Element& b) {
    Columns columns{};
    V2XAUTH_UNROLL for (size_t row = 0; row < limbs; ++row) {
      V2XAUTH_UNROLL for (size_t i = 0; i < limbs; ++i) accumulate(columns, row + i, a[i], b[row]);
    }
    return reduce(columns);
  }

  V2XAUTH_INLINE Element square(const Element& a) {
    Columns columns{};
    V2XAUTH_UNROLL for (size_t row = 0; row < limbs; ++row) {
      V2XAUTH_UNROLL for (size_t i = row + 1; i < limbs; ++i) accumulate(columns, row + i, a[i], a[row]);
    }
    V2XAUTH_UNROLL for (Vector& column : columns) column += column;
    V2XAUTH_UNROLL for (size_t i = 0; i < limbs; ++i) accumulate(columns, 2 * i, a[i], a[i]);
    return reduce(columns);
  }

  V2XAUTH_INLINE std::array<Vector, 4> gather(const std::array<const ec::U256*, width>& numbers) {
    const auto two = [&](size_t lane) __attribute__((always_inline)) {
      const __m256i first = _mm256_loadu_si256(reinterpret_cast<const __m256i_u*>(numbers[lane]));
      const __m256i second = _mm256_loadu_si256(reinterpret_cast<const __m256i_u*>(numbers[lane + 2]));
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

  V2XAUTH_INLINE void accumulate(Columns& columns, size_t at, Vector a, Vector b) {
    columns[at] = Vector(_mm512_madd52lo_epu64(__m512i(columns[at]), __m512i(a), __m512i(b)));
    columns[at + 1] = Vector(_mm512_madd52hi_epu64(__m512i(columns[at + 1]), __m512i(a), __m512i(b)));
  }

  /// Each of the low columns is cleared by adding q * p, where q is its own low bits. As limbs, p + 1 is
  /// 0, 2^44, 0, 2^36 and 2^48 - 2^16.
  V2XAUTH_INLINE Element reduce(Columns& columns) {
    V2XAUTH_UNROLL for (size_t i = 0; i < limbs; ++i) {
      accumulate(columns, i + 1, columns[i], Vector{} + (uint64_t{1} << 44));
      accumulate(columns, i + 3, columns[i], Vector{} + (uint64_t{1} << 36));
      accumulate(columns, i + 4, columns[i], Vector{} + ((uint64_t{1} << 48) - (1 << 16)));
      columns[i + 1] += columns[i] >> limb_bits;
    }
    return {columns[5], columns[6], columns[7], columns[8], columns[9]};
  }
};

}  // namespace v2xauth::crypto::lanes

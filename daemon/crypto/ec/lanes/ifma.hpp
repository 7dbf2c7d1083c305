#pragma once

#include "crypto/ec/lanes/long_limbs.hpp"

namespace v2xauth::crypto::lanes {

/// Eight lanes, with the multiply-add of AVX-512 IFMA.
struct IfmaVectors {
  static constexpr size_t width = 8;

  using Vector = uint64_t __attribute__((vector_size(64)));

  V2XAUTH_INLINE Vector add_low_half(Vector sum, Vector a, Vector b) {
    return Vector(_mm512_madd52lo_epu64(__m512i(sum), __m512i(a), __m512i(b)));
  }
  V2XAUTH_INLINE Vector add_high_half(Vector sum, Vector a, Vector b) {
    return Vector(_mm512_madd52hi_epu64(__m512i(sum), __m512i(a), __m512i(b)));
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
};

template <const auto& Prime>
using Ifma = LongLimbs<IfmaVectors, Prime>;

}  // namespace v2xauth::crypto::lanes

#pragma once

#include "crypto/ec/lanes/short_limbs.hpp"

namespace v2xauth::crypto::lanes {

/// Four lanes. The multiplier reads the low half of each.
struct Avx2Vectors {
  static constexpr size_t width = 4;
  static constexpr bool prefers_shifts = true;

  using Vector = uint64_t __attribute__((vector_size(32)));
  using Factor = Vector;

  V2XAUTH_INLINE Factor factor(Vector a) { return a; }
  template <class Limbs>
  V2XAUTH_INLINE const Limbs& factors(const Limbs& a) {
    return a;
  }

  // In plain C, compilers group the products by column and spill registers.
  V2XAUTH_INLINE void set_product(Vector& sum, Factor a, const Factor& b) {
    asm volatile("vpmuludq %2, %1, %0" : "=x"(sum) : "x"(a), "m"(b));
  }
  V2XAUTH_INLINE void add_product(Vector& sum, Factor a, const Factor& b) {
    Vector term;
    asm volatile("vpmuludq %3, %2, %1; vpaddq %1, %0, %0" : "+x"(sum), "=&x"(term) : "x"(a), "m"(b));
  }
  V2XAUTH_INLINE void keep_in_register(Vector& a) { asm volatile("" : "+x"(a)); }

  V2XAUTH_INLINE Vector times(Vector a, uint64_t limb) {
    return Vector(_mm256_mul_epu32(__m256i(a), __m256i(Vector{} + limb)));
  }

  V2XAUTH_INLINE std::array<Vector, 4> gather(const std::array<const uint64_t*, width>& places) {
    const auto halves = [&](size_t lane, size_t half) __attribute__((always_inline)) {
      return _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(places[lane + 2]) + half,
                                 reinterpret_cast<const __m128i*>(places[lane]) + half);
    };
    return {Vector(_mm256_unpacklo_epi64(halves(0, 0), halves(1, 0))),
            Vector(_mm256_unpackhi_epi64(halves(0, 0), halves(1, 0))),
            Vector(_mm256_unpacklo_epi64(halves(0, 1), halves(1, 1))),
            Vector(_mm256_unpackhi_epi64(halves(0, 1), halves(1, 1)))};
  }

  V2XAUTH_INLINE unsigned zero_lanes(Vector a) {
    return static_cast<unsigned>(_mm256_movemask_pd(__m256d(a == 0)));
  }
};

template <const auto& Prime>
using Avx2 = ShortLimbs<Avx2Vectors, Prime>;

}  // namespace v2xauth::crypto::lanes

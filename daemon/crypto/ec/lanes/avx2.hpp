#pragma once

#include "crypto/ec/lanes/target.hpp"

namespace v2xauth::crypto::lanes {

/// Four lanes of nine 29-bit limbs. A column holds nine products of weight 6 and the reduction's terms, which
/// is below 56 * 2^58.
struct Avx2 {
  static constexpr size_t width = 4;
  static constexpr unsigned limb_bits = 29;
  static constexpr size_t limbs = 9;
  static constexpr bool needs_carried = false;

  using Vector = uint64_t __attribute__((vector_size(32)));
  using Element = Vectors<Vector, limbs>;

  V2XAUTH_INLINE Element product(const Element& a, const Element& b) {
    Element window{};
    V2XAUTH_UNROLL for (size_t row = 0; row < limbs; ++row) {
      V2XAUTH_UNROLL for (size_t i = 0; i < limbs; ++i)
          accumulate(window[i], b[row], a[i], row == 0 || i + 1 == limbs);
      reduce_lowest(window);
    }
    return window;
  }

  V2XAUTH_INLINE Element square(const Element& a) {
    Element window{};
    V2XAUTH_UNROLL for (size_t row = 0; row < limbs; ++row) {
      const Vector twice = a[row] + a[row];
      V2XAUTH_UNROLL for (size_t i = row; i < limbs; ++i)
          accumulate(window[i], i == row ? a[row] : twice, a[i], row == 0 || i + 1 == limbs);
      reduce_lowest(window);
    }
    return window;
  }

  V2XAUTH_INLINE std::array<Vector, 4> gather(const std::array<const ec::U256*, width>& numbers) {
    const auto halves = [&](size_t lane, size_t half) __attribute__((always_inline)) {
      return _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(numbers[lane + 2]) + half,
                                 reinterpret_cast<const __m128i*>(numbers[lane]) + half);
    };
    return {Vector(_mm256_unpacklo_epi64(halves(0, 0), halves(1, 0))),
            Vector(_mm256_unpackhi_epi64(halves(0, 0), halves(1, 0))),
            Vector(_mm256_unpacklo_epi64(halves(0, 1), halves(1, 1))),
            Vector(_mm256_unpackhi_epi64(halves(0, 1), halves(1, 1)))};
  }

  V2XAUTH_INLINE unsigned zero_lanes(Vector a) {
    return static_cast<unsigned>(_mm256_movemask_pd(__m256d(a == 0)));
  }

 private:
  /// sum += a * b, or sum = a * b. In plain C, compilers group the products by column and spill registers.
  V2XAUTH_INLINE void accumulate(Vector& sum, Vector a, const Vector& b, bool is_first = false) {
    Vector term;
    if (is_first) {
      asm volatile("vpmuludq %2, %1, %0" : "=x"(sum) : "x"(a), "m"(b));
    } else {
      asm volatile("vpmuludq %3, %2, %1; vpaddq %1, %0, %0" : "+x"(sum), "=&x"(term) : "x"(a), "m"(b));
    }
  }

  /// Clears the lowest column by adding q * p, where q is its own low bits, and moves the window up. As
  /// limbs, p + 1 has 2^9 at 3, 2^18 at 6, 2^29 - 2^21 at 7, and 2^24 - 1 at 8.
  V2XAUTH_INLINE void reduce_lowest(Element& window) {
    static constexpr Vector seventh = Vector{} + ((1 << 29) - (1 << 21));
    static constexpr Vector eighth = Vector{} + ((1 << 24) - 1);
    const Vector q = window[0] & ((1 << limb_bits) - 1);
    window[1] += window[0] >> limb_bits;
    window[3] += q << 9;
    window[6] += q << 18;
    asm volatile("" : "+x"(window[1]), "+x"(window[3]), "+x"(window[6]));
    accumulate(window[7], q, seventh);
    accumulate(window[8], q, eighth);
    V2XAUTH_UNROLL for (size_t i = 1; i < limbs; ++i) window[i - 1] = window[i];
    window.back() = Vector{};
  }
};

}  // namespace v2xauth::crypto::lanes

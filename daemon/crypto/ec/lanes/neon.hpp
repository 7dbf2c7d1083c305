#pragma once

#include <arm_neon.h>

#include "crypto/ec/lanes/short_limbs.hpp"

namespace v2xauth::crypto::lanes {

/// Two lanes. The multiplier takes its operands packed into half a register, and adds at no further cost.
struct NeonVectors {
  static constexpr size_t width = 2;
  static constexpr bool prefers_shifts = false;

  using Vector = uint64_t __attribute__((vector_size(16)));
  using Factor = uint32_t __attribute__((vector_size(8)));

  V2XAUTH_INLINE Factor factor(Vector a) { return vmovn_u64(a); }
  template <size_t Count>
  V2XAUTH_INLINE std::array<Factor, Count> factors(const Vectors<Vector, Count>& a) {
    std::array<Factor, Count> packed;
    V2XAUTH_UNROLL for (size_t i = 0; i < Count; ++i) packed[i] = factor(a[i]);
    return packed;
  }

  V2XAUTH_INLINE void set_product(Vector& sum, Factor a, Factor b) { sum = vmull_u32(a, b); }
  V2XAUTH_INLINE void add_product(Vector& sum, Factor a, Factor b) { sum = vmlal_u32(sum, a, b); }
  V2XAUTH_INLINE void keep_in_register(Vector& a) { asm("" : "+w"(a)); }

  V2XAUTH_INLINE Vector times(Vector a, uint64_t limb) {
    return vmull_n_u32(factor(a), static_cast<uint32_t>(limb));
  }

  V2XAUTH_INLINE std::array<Vector, 4> gather(const std::array<const uint64_t*, width>& places) {
    const std::array<Vector, 2> low = {vld1q_u64(places[0]), vld1q_u64(places[1])};
    const std::array<Vector, 2> high = {vld1q_u64(places[0] + 2), vld1q_u64(places[1] + 2)};
    return {vzip1q_u64(low[0], low[1]), vzip2q_u64(low[0], low[1]), vzip1q_u64(high[0], high[1]),
            vzip2q_u64(high[0], high[1])};
  }

  V2XAUTH_INLINE unsigned zero_lanes(Vector a) { return (a[0] == 0 ? 1U : 0U) | (a[1] == 0 ? 2U : 0U); }
};

template <const auto& Prime>
using Neon = ShortLimbs<NeonVectors, Prime>;

}  // namespace v2xauth::crypto::lanes

#pragma once

#include "crypto/ec/lanes/long_limbs.hpp"

namespace v2xauth::test {

/// IfmaVectors in plain C++, so that its layout and its bounds are tested on processors without AVX-512.
struct IfmaModelVectors {
  static constexpr size_t width = 8;

  using Vector = uint64_t __attribute__((vector_size(64)));

  V2XAUTH_INLINE Vector add_low_half(Vector sum, Vector a, Vector b) {
    add_half<0>(sum, a, b);
    return sum;
  }
  V2XAUTH_INLINE Vector add_high_half(Vector sum, Vector a, Vector b) {
    add_half<52>(sum, a, b);
    return sum;
  }

  V2XAUTH_INLINE std::array<Vector, 4> gather(const std::array<const uint64_t*, width>& places) {
    std::array<Vector, 4> words{};
    for (size_t i = 0; i < words.size(); ++i) {
      for (size_t lane = 0; lane < width; ++lane) words[i][lane] = places[lane][i];
    }
    return words;
  }

  V2XAUTH_INLINE unsigned zero_lanes(Vector a) {
    unsigned zeros = 0;
    for (size_t lane = 0; lane < width; ++lane) zeros |= a[lane] == 0 ? 1U << lane : 0;
    return zeros;
  }

 private:
  template <unsigned Shift>
  [[gnu::noinline]] static void add_half(Vector& sum, const Vector& a, const Vector& b) {
    constexpr uint64_t mask = (uint64_t{1} << 52) - 1;
    for (size_t lane = 0; lane < width; ++lane)
      sum[lane] += static_cast<uint64_t>(__uint128_t{a[lane] & mask} * (b[lane] & mask) >> Shift) & mask;
  }
};

template <const auto& Prime>
using IfmaModel = crypto::lanes::LongLimbs<IfmaModelVectors, Prime>;

}  // namespace v2xauth::test

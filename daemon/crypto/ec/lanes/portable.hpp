#pragma once

#include "crypto/ec/lanes/layout.hpp"

namespace v2xauth::crypto::lanes {

/// One lane of five 52-bit limbs in plain C++, for P-256. Compilers do badly with long carry chains, and
/// these limbs need none.
struct Portable : Layout<ec::NistP256::prime, 52> {
  static_assert(ends_in_ones);
  static constexpr size_t width = 1;
  static constexpr bool needs_carried = false;

  /// A word with the operators of a vector.
  struct Vector {
    uint64_t word;

    Vector() = default;
    constexpr Vector(uint64_t value) : word(value) {}
    constexpr operator uint64_t() const { return word; }
    uint64_t& operator[](size_t /*lane*/) { return word; }
    uint64_t operator[](size_t /*lane*/) const { return word; }
    void operator+=(uint64_t b) { word += b; }
    void operator-=(uint64_t b) { word -= b; }
    void operator&=(uint64_t b) { word &= b; }
    void operator|=(uint64_t b) { word |= b; }
  };
  using Limbs = Vectors<Vector, limbs>;

  V2XAUTH_INLINE Limbs product(const Limbs& a, const Limbs& b) {
    return by_columns([&](size_t i, size_t j) __attribute__((always_inline)) { return wide(a[i], b[j]); });
  }

  V2XAUTH_INLINE Limbs square(const Limbs& a) {
    return by_columns([&](size_t i, size_t j) __attribute__((always_inline)) {
      return i > j ? 0 : wide(i == j ? a[i].word : 2 * a[i], a[j]);
    });
  }

  V2XAUTH_INLINE Vector times(Vector a, uint64_t limb) { return a * limb; }

  V2XAUTH_INLINE std::array<Vector, 4> gather(const std::array<const uint64_t*, width>& places) {
    return {places[0][0], places[0][1], places[0][2], places[0][3]};
  }

  V2XAUTH_INLINE unsigned zero_lanes(Vector a) { return a == 0 ? 1 : 0; }

 private:
  V2XAUTH_INLINE __uint128_t wide(uint64_t a, uint64_t b) { return __uint128_t{a} * b; }

  template <class Term>
  V2XAUTH_INLINE Limbs by_columns(const Term& term) {
    Limbs q;
    Limbs result;
    uint64_t carry = 0;  // A column is below 2^110.
    V2XAUTH_UNROLL for (size_t column = 0; column + 1 < 2 * limbs; ++column) {
      __uint128_t sum = 0;
      V2XAUTH_UNROLL for (size_t i = 0; i < limbs; ++i) {
        if (i > column || column - i >= limbs) continue;
        sum += term(i, column - i);
        if (reducer[column - i] != 0) sum += wide(q[i], opaque(reducer[column - i]));
      }
      sum += carry;
      (column < limbs ? q[column] : result[column - limbs]) = static_cast<uint64_t>(sum) & limb_mask;
      carry = opaque(static_cast<uint64_t>(sum >> 64) << (64 - limb_bits)) |
              static_cast<uint64_t>(sum) >> limb_bits;
    }
    result.back() = carry;
    return result;
  }

  /// Keeps a compiler from making a two-word shift, which is slower than a product or two plain shifts.
  V2XAUTH_INLINE uint64_t opaque(uint64_t word) {
    asm("" : "+r"(word));
    return word;
  }
};

}  // namespace v2xauth::crypto::lanes

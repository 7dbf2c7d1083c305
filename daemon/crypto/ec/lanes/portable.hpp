#pragma once

#include "crypto/ec/lanes/target.hpp"

namespace v2xauth::crypto::lanes {

/// One lane of five 52-bit limbs in plain C++. Compilers do badly with long carry chains, and these limbs
/// need none.
struct Portable {
  static constexpr size_t width = 1;
  static constexpr unsigned limb_bits = 52;
  static constexpr size_t limbs = 5;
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
  using Element = Vectors<Vector, limbs>;

  V2XAUTH_INLINE Element product(const Element& a, const Element& b) {
    return by_columns([&](size_t i, size_t j) __attribute__((always_inline)) { return wide(a[i], b[j]); });
  }

  V2XAUTH_INLINE Element square(const Element& a) {
    return by_columns([&](size_t i, size_t j) __attribute__((always_inline)) {
      return i > j ? 0 : wide(i == j ? a[i].word : 2 * a[i], a[j]);
    });
  }

  V2XAUTH_INLINE std::array<Vector, 4> gather(const std::array<const ec::U256*, width>& numbers) {
    const ec::U256& number = *numbers[0];
    return {number[0], number[1], number[2], number[3]};
  }

  V2XAUTH_INLINE unsigned zero_lanes(Vector a) { return a == 0 ? 1 : 0; }

 private:
  V2XAUTH_INLINE __uint128_t wide(uint64_t a, uint64_t b) { return __uint128_t{a} * b; }

  /// Each of the low columns is cleared by adding q * p, where q is its own low bits. As limbs, p + 1 is
  /// 0, 2^44, 0, 2^36 and 2^48 - 2^16.
  template <class Term>
  V2XAUTH_INLINE Element by_columns(const Term& term) {
    constexpr uint64_t limb_mask = (uint64_t{1} << limb_bits) - 1;
    constexpr Element p_plus_one = {0, uint64_t{1} << 44, 0, uint64_t{1} << 36,
                                    (uint64_t{1} << 48) - (1 << 16)};
    Element q;
    Element result;
    uint64_t carry = 0;  // A column is below 2^110.
    V2XAUTH_UNROLL for (size_t column = 0; column + 1 < 2 * limbs; ++column) {
      __uint128_t sum = 0;
      V2XAUTH_UNROLL for (size_t i = 0; i < limbs; ++i) {
        if (i > column || column - i >= limbs) continue;
        sum += term(i, column - i);
        if (p_plus_one[column - i] != 0) sum += wide(q[i], opaque(p_plus_one[column - i]));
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

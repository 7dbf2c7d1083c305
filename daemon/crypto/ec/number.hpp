#pragma once

#include <endian.h>

#include <array>
#include <cstring>
#include <string_view>

#include "crypto/job.hpp"

/// Batch ECDSA verification. Everything here takes variable time, so it must never see a private key or a
/// nonce.
namespace v2xauth::crypto::ec {

/// An unsigned integer, least significant limb first.
template <size_t Limbs>
struct Number {
  static constexpr size_t limbs = Limbs;
  static constexpr size_t bits = 64 * Limbs;

  std::array<uint64_t, Limbs> limb;

  constexpr uint64_t& operator[](size_t i) { return limb[i]; }
  constexpr uint64_t operator[](size_t i) const { return limb[i]; }

  [[gnu::always_inline]] constexpr bool operator==(const Number& b) const {
    uint64_t difference = 0;
#pragma GCC unroll 6
    for (size_t i = 0; i < Limbs; ++i) difference |= limb[i] ^ b[i];
    return difference == 0;
  }
  [[gnu::always_inline]] constexpr bool is_zero() const { return *this == Number{}; }
  constexpr bool is_odd() const { return (limb[0] & 1) != 0; }

  /// The hex digits must be in lower case.
  static constexpr Number from_hex(std::string_view digits) {
    Number number{};
    for (size_t i = 0; i < digits.size(); ++i) {
      const char digit = digits[digits.size() - 1 - i];
      number[i / 16] |= static_cast<uint64_t>(digit <= '9' ? digit - '0' : digit - 'a' + 10) << 4 * (i % 16);
    }
    return number;
  }

  /// From the first 8 * Limbs bytes, which are big-endian.
  static Number from_bytes(ByteView bytes) {
    Number raw;
    std::memcpy(raw.limb.data(), bytes.data(), sizeof raw);
    Number number;
#pragma GCC unroll 6
    for (size_t i = 0; i < Limbs; ++i) number[i] = be64toh(raw[Limbs - 1 - i]);
    return number;
  }

  CurveNumber to_bytes() const {
    Number raw;
    for (size_t i = 0; i < Limbs; ++i) raw[i] = htobe64(limb[Limbs - 1 - i]);
    CurveNumber bytes{};
    std::memcpy(bytes.data(), raw.limb.data(), sizeof raw);
    return bytes;
  }
};

using U256 = Number<4>;
using U384 = Number<6>;

/// a += b; returns the carry.
template <size_t N>
[[gnu::always_inline]] constexpr uint64_t add_in_place(Number<N>& a, const Number<N>& b) {
  __uint128_t sum = 0;
#pragma GCC unroll 6
  for (size_t i = 0; i < N; ++i) {
    sum = (sum >> 64) + a[i] + b[i];
    a[i] = static_cast<uint64_t>(sum);
  }
  return static_cast<uint64_t>(sum >> 64);
}

/// a -= b; returns the borrow.
template <size_t N>
[[gnu::always_inline]] constexpr uint64_t subtract_in_place(Number<N>& a, const Number<N>& b) {
  uint64_t borrow = 0;
#pragma GCC unroll 6
  for (size_t i = 0; i < N; ++i) {
    uint64_t difference = 0;
    const bool under = __builtin_sub_overflow(a[i], b[i], &difference);
    borrow = static_cast<uint64_t>(under | __builtin_sub_overflow(difference, borrow, &a[i]));
  }
  return borrow;
}

template <size_t N>
constexpr bool less(const Number<N>& a, const Number<N>& b) {
  for (size_t i = N; i-- > 0;) {
    if (a[i] != b[i]) return a[i] < b[i];
  }
  return false;
}

/// `if_set` where `mask` is all ones and `if_clear` where it is zero. The masks are unpredictable, so a
/// branch would be mispredicted half the time.
template <size_t N>
[[gnu::always_inline]] constexpr Number<N> select(uint64_t mask, const Number<N>& if_set,
                                                  Number<N> if_clear) {
#pragma GCC unroll 6
  for (size_t i = 0; i < N; ++i) if_clear[i] ^= (if_set[i] ^ if_clear[i]) & mask;
  return if_clear;
}

/// (carry * 2^bits + a) mod m, for a value below 2m.
template <size_t N>
[[gnu::always_inline]] constexpr Number<N> reduce_once(const Number<N>& a, uint64_t carry,
                                                       const Number<N>& m) {
  Number<N> reduced = a;
  const uint64_t borrow = subtract_in_place(reduced, m);
  return select(0 - (borrow & ~carry), a, reduced);
}

/// For a shift from 1 to 63.
template <size_t N>
constexpr Number<N> shifted_right(Number<N> a, unsigned shift) {
#pragma GCC unroll 6
  for (size_t i = 0; i < N; ++i) a[i] = a[i] >> shift | (i + 1 < N ? a[i + 1] << (64 - shift) : 0);
  return a;
}

/// An odd modulus whose top bit is set, with what Montgomery arithmetic needs for R = 2^bits.
template <size_t N>
struct Modulus {
  using Element = Number<N>;

  Element value;
  uint64_t negative_inverse = 1;  // -1 / value mod 2^64
  Element r;                      // R mod value
  Element r_squared;
  Element r_cubed;

  explicit constexpr Modulus(std::string_view hex)
      : value(Element::from_hex(hex)),
        r(doubled({1}, Element::bits)),
        r_squared(doubled(r, Element::bits)),
        r_cubed(doubled(r_squared, Element::bits)) {
    // Each of Newton's steps doubles the number of bits that are right.
    for (int step = 0; step < 6; ++step) negative_inverse *= 2 + value[0] * negative_inverse;
  }

  /// a * 2^times mod value, for making constants.
  constexpr Element doubled(Element a, size_t times) const {
    while (times-- > 0) {
      const uint64_t carry = add_in_place(a, Element(a));
      a = reduce_once(a, carry, value);
    }
    return a;
  }
};

/// 1 / value as a plain number, for 0 < value < modulus and a prime modulus.
template <size_t N>
Number<N> inverse(const Number<N>& value, const Modulus<N>& modulus);

}  // namespace v2xauth::crypto::ec

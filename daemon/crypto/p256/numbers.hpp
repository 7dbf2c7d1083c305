#pragma once

#include <endian.h>

#include <array>
#include <cstring>

#include "base/bytes.hpp"

/// Batch ECDSA verification on NIST P-256. Everything here takes variable time, so it must never see a
/// private key or a nonce.
namespace v2xauth::crypto::p256 {

/// Least significant limb first.
struct U256 {
  std::array<uint64_t, 4> limb;

  uint64_t& operator[](size_t i) { return limb[i]; }
  constexpr uint64_t operator[](size_t i) const { return limb[i]; }
  bool operator==(const U256& b) const {
    return ((limb[0] ^ b[0]) | (limb[1] ^ b[1]) | (limb[2] ^ b[2]) | (limb[3] ^ b[3])) == 0;
  }
  bool is_zero() const { return (limb[0] | limb[1] | limb[2] | limb[3]) == 0; }
  bool is_odd() const { return (limb[0] & 1) != 0; }
};

/// An odd modulus above 2^255, with what Montgomery arithmetic needs for R = 2^256.
struct Modulus {
  U256 value;
  uint64_t negative_inverse;  // -1 / value mod 2^64
  U256 r;                     // R mod value
  U256 r_squared;
  U256 r_cubed;
};

/// p = 2^256 - 2^224 + 2^192 + 2^96 - 1
inline constexpr Modulus prime{
    .value = {0xffffffffffffffff, 0x00000000ffffffff, 0x0000000000000000, 0xffffffff00000001},
    .negative_inverse = 0x1,
    .r = {0x0000000000000001, 0xffffffff00000000, 0xffffffffffffffff, 0x00000000fffffffe},
    .r_squared = {0x0000000000000003, 0xfffffffbffffffff, 0xfffffffffffffffe, 0x00000004fffffffd},
    .r_cubed = {0xfffffffd0000000a, 0xffffffedfffffff7, 0x00000005fffffffc, 0x0000001800000001}};

/// n, the number of points on the curve
inline constexpr Modulus order{
    .value = {0xf3b9cac2fc632551, 0xbce6faada7179e84, 0xffffffffffffffff, 0xffffffff00000000},
    .negative_inverse = 0xccd1c8aaee00bc4f,
    .r = {0x0c46353d039cdaaf, 0x4319055258e8617b, 0x0000000000000000, 0x00000000ffffffff},
    .r_squared = {0x83244c95be79eea2, 0x4699799c49bd6fa6, 0x2845b2392b6bec59, 0x66e12d94f3d95620},
    .r_cubed = {0xac8ebec90b65a624, 0x111f28ae0c0555c9, 0x2543b9246ba5e93f, 0x503a54e76407be65}};

/// The curve is y^2 = x^3 - 3x + b, with generator G.
inline constexpr U256 curve_b{0x3bce3c3e27d2604b, 0x651d06b0cc53b0f6, 0xb3ebbd55769886bc, 0x5ac635d8aa3a93e7};
inline constexpr U256 generator_x{0xf4a13945d898c296, 0x77037d812deb33a0, 0xf8bce6e563a440f2,
                                  0x6b17d1f2e12c4247};
inline constexpr U256 generator_y{0xcbb6406837bf51f5, 0x2bce33576b315ece, 0x8ee7eb4a7c0f9e16,
                                  0x4fe342e2fe1a7f9b};

/// a += b; returns the carry.
inline uint64_t add_in_place(U256& a, const U256& b) {
  __uint128_t sum = 0;
#pragma GCC unroll 4
  for (size_t i = 0; i < 4; ++i) {
    sum = (sum >> 64) + a[i] + b[i];
    a[i] = static_cast<uint64_t>(sum);
  }
  return static_cast<uint64_t>(sum >> 64);
}

/// a -= b; returns the borrow.
inline uint64_t subtract_in_place(U256& a, const U256& b) {
  uint64_t borrow = 0;
#pragma GCC unroll 4
  for (size_t i = 0; i < 4; ++i) {
    const __uint128_t difference = static_cast<__uint128_t>(a[i]) - b[i] - borrow;
    a[i] = static_cast<uint64_t>(difference);
    borrow = static_cast<uint64_t>(difference >> 64) & 1;
  }
  return borrow;
}

inline bool less(U256 a, const U256& b) { return subtract_in_place(a, b) != 0; }

/// `if_set` where `mask` is all ones and `if_clear` where it is zero. The choices made this way are coin
/// flips, on which a branch would be mispredicted half the time.
inline U256 select(uint64_t mask, const U256& if_set, const U256& if_clear) {
  const auto pick = [&](size_t i) { return if_clear[i] ^ ((if_set[i] ^ if_clear[i]) & mask); };
  return {pick(0), pick(1), pick(2), pick(3)};
}

/// (carry * 2^256 + a) mod m, for a value below 2m.
inline U256 reduce_once(const U256& a, uint64_t carry, const U256& m) {
  U256 reduced = a;
  const uint64_t borrow = subtract_in_place(reduced, m);
  return select(0 - (borrow & ~carry), a, reduced);
}

inline U256 from_bytes(const Bytes32& bytes) {
  U256 raw;
  std::memcpy(raw.limb.data(), bytes.data(), bytes.size());
  return {be64toh(raw[3]), be64toh(raw[2]), be64toh(raw[1]), be64toh(raw[0])};
}

inline Bytes32 to_bytes(const U256& number) {
  const U256 raw{htobe64(number[3]), htobe64(number[2]), htobe64(number[1]), htobe64(number[0])};
  Bytes32 bytes;
  std::memcpy(bytes.data(), raw.limb.data(), bytes.size());
  return bytes;
}

}  // namespace v2xauth::crypto::p256

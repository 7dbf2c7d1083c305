#pragma once

#include "crypto/ec/lanes/target.hpp"

/// NIST P-256 on several numbers at once, one in each lane of a vector.
namespace v2xauth::crypto::lanes {

using ec::U256;
using Affine = ec::AffinePoint<U256>;

/// The field of P-256 over an instruction set `I`, which gives:
///
///   width, Vector      the lanes, of 64 bits each
///   limb_bits, limbs   R is 2^(limb_bits * limbs), which is 16p or 32p
///   product, square    a * b / R mod p, below a * b / R + p, with carries still to be passed on
///   gather             the words of one number from each of `width` places
///   zero_lanes         a bit for each lane that is zero
///   needs_carried      whether product() takes only limbs below 2^limb_bits
///
/// Limbs have spare bits, so sums need no carries, and values are not fully reduced. The *weight* of an
/// element bounds its limbs, in units of 2^limb_bits - 1. The weights of two factors must multiply to 6 at
/// most, and each value must be below R. Products have weight 1.
template <class I>
struct LaneField {
  using Vector = typename I::Vector;
  using Element = typename I::Element;
  template <class T>
  using EachLane = std::array<T, I::width>;

  static constexpr size_t width = I::width;
  /// Shifting an element of the scalar field up by this much gives the same element here.
  static constexpr unsigned spare_bits = I::limb_bits * I::limbs - 256;

  /// The weight of the sum is the sum of the weights.
  V2XAUTH_INLINE Element add(Element a, const Element& b) {
    V2XAUTH_UNROLL for (size_t i = 0; i < limbs; ++i) a[i] += b[i];
    return as_factor(a);
  }

  /// a - b, for b < R / 4 with weight <= Weight. Adds Weight + 1 to a's weight, and R / 4 + p to its bound.
  template <uint64_t Weight>
  V2XAUTH_INLINE Element subtract(Element a, const Element& b) {
    constexpr Limbs bias = multiple_of_p((1 << (spare_bits - 2)) + 1, Weight);
    V2XAUTH_UNROLL for (size_t i = 0; i < limbs; ++i) a[i] += bias[i] - b[i];
    return as_factor(a);
  }

  /// `result` may alias an operand. It is not returned, as GCC would copy it with a slow string instruction.
  [[gnu::noinline]] static void multiply(Element& result, const Element& a, const Element& b) {
    assign(result, carried(I::product(a, b)));
  }
  [[gnu::noinline]] static void square(Element& result, const Element& a) {
    assign(result, carried(I::square(a)));
  }

  /// a * b - c and a^2 - c, for c with weight <= 3 and value <= R / 2. The product's bound grows by 1.001p.
  [[gnu::noinline]] static void multiply_subtract(Element& result, const Element& a, const Element& b,
                                                  const Element& c) {
    assign(result, less(I::product(a, b), c));
  }
  [[gnu::noinline]] static void square_subtract(Element& result, const Element& a, const Element& c) {
    assign(result, less(I::square(a), c));
  }

  V2XAUTH_INLINE Element multiply(const Element& a, const Element& b) {
    Element result;
    multiply(result, a, b);
    return result;
  }
  V2XAUTH_INLINE Element square(const Element& a) {
    Element result;
    square(result, a);
    return result;
  }
  V2XAUTH_INLINE Element multiply_subtract(const Element& a, const Element& b, const Element& c) {
    Element result;
    multiply_subtract(result, a, b, c);
    return result;
  }
  V2XAUTH_INLINE Element square_subtract(const Element& a, const Element& c) {
    Element result;
    square_subtract(result, a, c);
    return result;
  }

  V2XAUTH_INLINE void assign(Element& to, const Element& from) {
    V2XAUTH_UNROLL for (size_t i = 0; i < limbs; ++i) to[i] = from[i];
  }

  /// Returns the same field element with weight 1 and a value below 1.001p.
  V2XAUTH_INLINE Element reduced(Element a) {
    V2XAUTH_UNROLL for (size_t i = 0; i < limbs; ++i) a[i] += roomy_bias[i];
    return carried(folded(a));
  }

  /// Sets a bit for each lane that is a multiple of p below 64p. False positives are 1 in 2^(limb_bits - 6).
  V2XAUTH_INLINE unsigned maybe_zero(const Element& a) {
    return I::zero_lanes((a[0] + 63) & (limb_mask - 63));
  }

  static void set_to_one(Element& a, size_t lane) {
    for (size_t i = 0; i < limbs; ++i) a[i][lane] = i == 0 ? 1 : 0;
  }

  /// Loads one number into each lane, multiplied by 2^Shift. The result has weight 1.
  template <unsigned Shift>
  V2XAUTH_INLINE Element load(const EachLane<const U256*>& numbers) {
    const std::array<Vector, 4> words = I::gather(numbers);
    Element a;
    a[0] = words[0] << Shift & limb_mask;
    V2XAUTH_UNROLL for (size_t i = 1; i < limbs; ++i) {
      const size_t start = i * I::limb_bits - Shift;
      a[i] = words[start / 64] >> start % 64;
      if (start % 64 + I::limb_bits > 64 && start / 64 < 3)
        a[i] |= words[start / 64 + 1] << (64 - start % 64);
      a[i] &= limb_mask;
    }
    return a;
  }

  /// Stores each lane divided by 2^Shift, mod p and fully reduced. `a` must have weight 1.
  template <unsigned Shift>
  V2XAUTH_INLINE void store(Element a, const EachLane<U256*>& numbers) {
    // Adding q * p, where q is the low bits, clears those bits, since p is -1 mod 2^96. The top limb says how
    // many times 2^Shift * p can then be subtracted, which leaves a quotient that is nearly always below p.
    const Vector q = a[0] & ((1U << Shift) - 1);
    const Vector excess = (a.back() + (q << top_bits)) >> (top_bits + Shift) << Shift;
    const Vector multiple = q - excess;
    constexpr Limbs zero = multiple_of_p(0, 1);
    V2XAUTH_UNROLL for (size_t i = 0; i < limbs; ++i) a[i] += zero[i];
    a[0] -= multiple;
    a[96 / I::limb_bits] += multiple << 96 % I::limb_bits;
    a[192 / I::limb_bits] += multiple << 192 % I::limb_bits;
    a[224 / I::limb_bits] -= multiple << 224 % I::limb_bits;
    a.back() += multiple << top_bits;
    a = carried(a);

    std::array<Vector, 4> words{};
    words[0] = a[0] >> Shift;
    V2XAUTH_UNROLL for (size_t i = 1; i < limbs; ++i) {
      const size_t start = i * I::limb_bits - Shift;
      words[start / 64] |= a[i] << start % 64;
      if (start % 64 + I::limb_bits > 64 && start / 64 < 3)
        words[start / 64 + 1] |= a[i] >> (64 - start % 64);
    }
    const Vector beyond = a.back() >> (top_bits + Shift);
    for (size_t lane = 0; lane < width; ++lane) {
      U256& number = *numbers[lane] = {words[0][lane], words[1][lane], words[2][lane], words[3][lane]};
      if (beyond[lane] != 0 || number[3] >= prime.value[3]) [[unlikely]]
        number = ec::reduce_once(number, beyond[lane], prime.value);
    }
  }

  /// -a in the lanes where the mask is all ones. Requires a < R / 8 with weight 1. The result has weight 2,
  /// and is below R / 8 + p.
  V2XAUTH_INLINE Element negated_where(Vector mask, Element a) {
    constexpr Limbs bias = multiple_of_p((1 << (spare_bits - 3)) + 1, 1);
    V2XAUTH_UNROLL for (size_t i = 0; i < limbs; ++i) a[i] = (a[i] ^ mask) + ((bias[i] + 1) & mask);
    return as_factor(a);
  }

  /// Copies the number into every lane, without conversion.
  [[gnu::noinline]] static Element broadcast(const U256& number) {
    EachLane<const U256*> places;
    places.fill(&number);
    return load<0>(places);
  }

 private:
  static constexpr size_t limbs = I::limbs;
  static constexpr uint64_t limb_mask = (uint64_t{1} << I::limb_bits) - 1;
  static constexpr unsigned top_bits = I::limb_bits - spare_bits;
  static constexpr const auto& prime = ec::NistP256::prime;
  using Limbs = std::array<uint64_t, limbs>;

  /// k * p, in which each limb but the top has borrowed `weight` from the one above.
  static constexpr Limbs multiple_of_p(uint64_t k, uint64_t weight) {
    Limbs multiple{};
    __uint128_t sum = 0;
    for (size_t i = 0; i < limbs; ++i) {
      for (size_t bit = 0, at = i * I::limb_bits; bit < I::limb_bits && at < 256; ++bit, ++at) {
        sum += __uint128_t{k * (prime.value[at / 64] >> at % 64 & 1)} << bit;
      }
      multiple[i] = i + 1 < limbs ? (static_cast<uint64_t>(sum) & limb_mask) + (weight << I::limb_bits)
                                  : static_cast<uint64_t>(sum);
      multiple[i] -= i > 0 ? weight : 0;
      sum >>= I::limb_bits;
    }
    return multiple;
  }

  /// A multiple of p whose limbs stay non-negative after subtracting an element of weight 3 and folding.
  static constexpr Limbs roomy_bias = multiple_of_p((1 << (spare_bits - 1)) + 1, 4);

  V2XAUTH_INLINE Element carried(Element a) {
    V2XAUTH_UNROLL for (size_t i = 1; i < limbs; ++i) {
      a[i] += a[i - 1] >> I::limb_bits;
      a[i - 1] &= limb_mask;
    }
    return a;
  }

  V2XAUTH_INLINE Element as_factor(const Element& a) { return I::needs_carried ? carried(a) : a; }

  /// Reduces the bits from 256 up by 2^256 = 2^224 - 2^192 - 2^96 + 1 mod p. Limbs need a bias to stay >= 0.
  V2XAUTH_INLINE Element folded(Element a) {
    const Vector excess = a.back() >> top_bits;
    a.back() &= (uint64_t{1} << top_bits) - 1;
    a[0] += excess;
    a[96 / I::limb_bits] -= excess << 96 % I::limb_bits;
    a[192 / I::limb_bits] -= excess << 192 % I::limb_bits;
    a[224 / I::limb_bits] += excess << 224 % I::limb_bits;
    return a;
  }

  V2XAUTH_INLINE Element less(Element a, const Element& c) {
    Element negative;
    V2XAUTH_UNROLL for (size_t i = 0; i < limbs; ++i) negative[i] = roomy_bias[i] - c[i];
    negative = folded(negative);
    V2XAUTH_UNROLL for (size_t i = 0; i < limbs; ++i) a[i] += negative[i];
    return carried(a);
  }
};

}  // namespace v2xauth::crypto::lanes

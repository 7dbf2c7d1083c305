#pragma once

#include "crypto/ec/lanes/bounds.hpp"

/// Curve arithmetic on several numbers at once, one in each lane of a vector.
namespace v2xauth::crypto::lanes {

/// A prime field over an instruction set `I`, which is a Layout that also gives:
///
///   width, Vector      the lanes, of 64 bits each
///   product, square    a * b / R mod p, below a * b / R + p, with carries still to be passed on
///   times              the low bits of a vector times a limb, and all of them if the vector is below 2^32
///   add_times          adds such a product to a number, at any limb but the top
///   gather             four words from each of `width` places
///   zero_lanes         a bit for each lane that is zero
///   needs_carried      whether product() takes only limbs below 2^limb_bits
///
/// Limbs have spare bits, so sums need no carries, and values are not fully reduced. The *weight* of an
/// element bounds its limbs, in units of 2^limb_bits - 1. Each function states the Bounds that it needs and
/// gives. If `Checked` is set, it throws std::logic_error for an operand that could exceed them.
template <class I, bool Checked = is_checking_build>
struct LaneField {
  using Vector = typename I::Vector;
  using Number = typename I::Number;
  template <class T>
  using EachLane = std::array<T, I::width>;

  struct Element : I::Limbs {
    [[no_unique_address]] std::conditional_t<Checked, Bounds, NoBounds> bounds;
  };

  static constexpr size_t width = I::width;
  static constexpr int spare_bits = I::spare_bits;
  /// See LanePoint. Where there are many spare bits, a larger scale keeps its coordinates small.
  static constexpr int scale_bits = spare_bits > 16 ? spare_bits / 3 : 1;
  /// The *room* is 2^room_bits times the power of two above p. It is R if `scale_bits` is 1.
  static constexpr int room_bits = spare_bits - 2 * scale_bits + 2;

  /// The sum is not fit to be a factor.
  V2XAUTH_INLINE Element plus(Element a, const Element& b) {
    const Bounds x = a.bounds, y = b.bounds;
    V2XAUTH_UNROLL for (size_t i = 0; i < limbs; ++i) a[i] += b[i];
    return with(a, {x.weight + y.weight, x.value + y.value});
  }

  V2XAUTH_INLINE Element add(const Element& a, const Element& b) { return as_factor(plus(a, b)); }

  template <int Bits>
  V2XAUTH_INLINE Element shifted_up(Element a) {
    const Bounds x = a.bounds;
    require(x, {1, room});
    V2XAUTH_UNROLL for (size_t i = 0; i < limbs; ++i) a[i] = a[i] << Bits;
    return as_factor(with(a, {1 << Bits, x.value * (1 << Bits)}));
  }

  /// a - b, for b below so many quarters of the room.
  template <uint64_t Weight, int Quarters = 1>
  V2XAUTH_INLINE Element subtract(Element a, const Element& b) {
    const Bounds x = a.bounds;
    constexpr double most = Quarters * room / 4;
    require(b.bounds, {Weight, most});
    constexpr Constant bias = I::split(p, times_p_above(most), Weight);
    V2XAUTH_UNROLL for (size_t i = 0; i < limbs; ++i) a[i] += bias[i] - b[i];
    return as_factor(with(a, {x.weight + Weight + 1, x.value + times_p_above(most)}));
  }

  /// `result` may alias an operand. It is not returned, as GCC would copy it with a slow string instruction.
  V2XAUTH_INLINE void multiply(Element& result, const Element& a, const Element& b) {
    run<product_of<false>>(result, a, b);
  }
  V2XAUTH_INLINE void square(Element& result, const Element& a) { run<product_of<true>>(result, a, a); }

  /// a * b - c and a^2 - c, for c of weight 3 and half the room.
  V2XAUTH_INLINE void multiply_subtract(Element& result, const Element& a, const Element& b,
                                        const Element& c) {
    run<product_less<false>>(result, a, b, c);
  }
  V2XAUTH_INLINE void square_subtract(Element& result, const Element& a, const Element& c) {
    run<product_less<true>>(result, a, a, c);
  }

  /// a * b + c + d, for c and d of weight 2.
  V2XAUTH_INLINE void multiply_add(Element& result, const Element& a, const Element& b, const Element& c,
                                   const Element& d) {
    run<product_plus>(result, a, b, c, d);
  }
  /// a^2 + c - 3d, for c of weight 4 within the room, and d of weight 1 below a quarter of it.
  V2XAUTH_INLINE void square_add_less_thrice(Element& result, const Element& a, const Element& c,
                                             const Element& d) {
    run<square_plus_less>(result, a, c, d);
  }

  V2XAUTH_INLINE Element multiply(const Element& a, const Element& b) {
    Element result;
    multiply(result, a, b);
    return result;
  }

  V2XAUTH_INLINE void assign(Element& to, const Element& from) {
    V2XAUTH_UNROLL for (size_t i = 0; i < limbs; ++i) to[i] = from[i];
    to.bounds = from.bounds;
  }

  /// Like assign(), in the lanes where the mask is all ones.
  V2XAUTH_INLINE void assign_where(Vector mask, Element& to, const Element& from) {
    const Bounds x = to.bounds, y = from.bounds;
    V2XAUTH_UNROLL for (size_t i = 0; i < limbs; ++i) to[i] = to[i] ^ ((to[i] ^ from[i]) & mask);
    to.bounds = Bounds{std::max(x.weight, y.weight), std::max(x.value, y.value)};
  }

  /// Gives each lane of `to` what `from` has in the lane whose number differs by `bit`.
  static void assign_exchanged(size_t bit, Element& to, const Element& from) {
    for (size_t i = 0; i < limbs; ++i) {
      V2XAUTH_UNROLL for (size_t lane = 0; lane < width; ++lane) to[i][lane] = from[i][lane ^ bit];
    }
    to.bounds = from.bounds;
  }

  /// Returns the same field element with weight 1, and a value little above p at most.
  V2XAUTH_INLINE Element reduced(const Element& a) {
    const Bounds x = a.bounds;
    require(x, {6, room});
    return with(carried(folded(a)), {1, after_folding(x.value)});
  }

  /// Sets a bit for each lane that is a multiple of p. It is wrong at most once in 2^18 times, and never the
  /// other way.
  V2XAUTH_INLINE unsigned maybe_zero(const Element& a) {
    require(a.bounds, {6, room});
    // The lowest limb of k * p, times -1 / p, is -k.
    constexpr uint64_t most = (2 << room_bits) - 1;
    return I::zero_lanes((times_negative_inverse(a[0]) + most) & (I::limb_mask - most));
  }

  static void set_to_one(Element& a, size_t lane) {
    for (size_t i = 0; i < limbs; ++i) a[i][lane] = i == 0 ? 1 : 0;
  }

  /// 2^Exponent, in Montgomery form.
  template <int Exponent>
  V2XAUTH_INLINE Element power_of_two() {
    constexpr Constant power = I::split(I::prime.doubled(I::prime.r, spare_bits + Exponent));
    Limbs a;
    V2XAUTH_UNROLL for (size_t i = 0; i < limbs; ++i) a[i] = Vector{} + power[i];
    return with(a, {1, 1});
  }

  /// Loads one number into each lane, multiplied by 2^Shift.
  template <unsigned Shift>
  V2XAUTH_INLINE Element load(const EachLane<const Number*>& numbers) {
    std::array<Vector, Number::limbs> words;
    V2XAUTH_UNROLL for (size_t wanted = 0; wanted < Number::limbs; wanted += 4) {
      const size_t first = std::min(wanted, Number::limbs - 4);
      EachLane<const uint64_t*> places;
      V2XAUTH_UNROLL for (size_t lane = 0; lane < width; ++lane) places[lane] = &numbers[lane]->limb[first];
      const std::array<Vector, 4> four = I::gather(places);
      V2XAUTH_UNROLL for (size_t i = wanted - first; i < 4; ++i) words[first + i] = four[i];
    }
    Limbs a;
    a[0] = words[0] << Shift & I::limb_mask;
    V2XAUTH_UNROLL for (size_t i = 1; i < limbs; ++i) {
      const size_t start = i * I::limb_bits - Shift;
      a[i] = words[start / 64] >> start % 64;
      if (spans_two_words(start)) a[i] |= words[start / 64 + 1] << (64 - start % 64);
      a[i] &= I::limb_mask;
    }
    return with(a, {1, power_above_p * (1 << Shift)});
  }

  /// Stores each lane divided by 2^Shift, mod p and fully reduced.
  template <unsigned Shift>
  V2XAUTH_INLINE void store(const Element& element, const EachLane<Number*>& numbers) {
    require(element.bounds, {6, room});
    // After folding, adding a multiple of p below 2^Shift clears the low bits. That leaves a quotient that is
    // below 2p, and nearly always below p.
    Limbs a = folded(element);
    if (Shift > 0) a = plus_times_p(a, times_negative_inverse(a[0]) & ((1U << Shift) - 1));
    a = carried(a);

    std::array<Vector, Number::limbs> words{};
    words[0] = a[0] >> Shift;
    V2XAUTH_UNROLL for (size_t i = 1; i < limbs; ++i) {
      const size_t start = i * I::limb_bits - Shift;
      words[start / 64] |= a[i] << start % 64;
      if (spans_two_words(start)) words[start / 64 + 1] |= a[i] >> (64 - start % 64);
    }
    const Vector beyond = a.back() >> (I::top_bits + Shift);
    for (size_t lane = 0; lane < width; ++lane) {
      Number& number = *numbers[lane];
      V2XAUTH_UNROLL for (size_t i = 0; i < Number::limbs; ++i) number[i] = words[i][lane];
      if (beyond[lane] != 0 || number.limb.back() >= p.limb.back()) [[unlikely]]
        number = ec::reduce_once(number, beyond[lane], p);
    }
  }

  /// -a in the lanes where the mask is all ones, for a below an eighth of the room.
  V2XAUTH_INLINE Element negated_where(Vector mask, Element a) {
    require(a.bounds, {1, room / 8});
    constexpr Constant bias = I::split(p, times_p_above(room / 8), 1);
    V2XAUTH_UNROLL for (size_t i = 0; i < limbs; ++i) a[i] = (a[i] ^ mask) + ((bias[i] + 1) & mask);
    return as_factor(with(a, {2, times_p_above(room / 8)}));
  }

 private:
  using Limbs = typename I::Limbs;
  using Constant = typename I::Constant;
  static constexpr size_t limbs = I::limbs;
  static constexpr Number p = I::prime.value;
  static constexpr Constant limbs_of_p = I::split(p);
  /// P-256's prime is 2^256 - 2^224 + 2^192 + 2^96 - 1, so its multiples take only shifts.
  static constexpr bool is_p256 = ec::is_p256_prime(I::prime);

  // These are in units of p.
  static constexpr double power_above_p = 0x1p64 / static_cast<double>(p.limb.back());
  static constexpr double room = power_above_p * (1 << room_bits);
  static constexpr double r = power_above_p * (uint64_t{1} << spare_bits);
  static constexpr uint64_t times_p_above(double value) { return static_cast<uint64_t>(value + 0.01) + 1; }
  static constexpr double after_folding(double value) { return 1.001 + value / 0x1p16; }

  V2XAUTH_INLINE void require(Bounds bounds, Bounds most) {
    if (Checked && (bounds.weight > most.weight || bounds.value > most.value))
      throw std::logic_error("an operand on the lanes can exceed its bounds");
  }

  V2XAUTH_INLINE Element with(const Limbs& a, Bounds bounds) { return {a, bounds}; }

  /// The weights of two factors must multiply to 6 at most, and each value must be below R.
  V2XAUTH_INLINE Bounds of_product(Bounds a, Bounds b) {
    require({a.weight * b.weight, std::max(a.value, b.value)}, {I::needs_carried ? 1 : 6, r});
    return {1, a.value * b.value / r + 1};
  }

  static constexpr bool spans_two_words(size_t start) {
    return start % 64 + I::limb_bits > 64 && start / 64 + 1 < Number::limbs;
  }

  V2XAUTH_INLINE Vector times_negative_inverse(Vector a) {
    return I::ends_in_ones ? a : I::times(a, I::negative_inverse);
  }

  V2XAUTH_INLINE Limbs carried(Limbs a) {
    V2XAUTH_UNROLL for (size_t i = 1; i < limbs; ++i) {
      a[i] += a[i - 1] >> I::limb_bits;
      a[i - 1] &= I::limb_mask;
    }
    return a;
  }

  V2XAUTH_INLINE Element as_factor(const Element& a) {
    return I::needs_carried ? with(carried(a), {1, Bounds(a.bounds).value}) : a;
  }

  // The next two keep every limb but the top from going below zero. The top one may wrap around, until it
  // gets its carry.

  /// a + k * p, for k below twice the room. On P-256, k may be negative.
  V2XAUTH_INLINE Limbs plus_times_p(Limbs a, Vector k) {
    if constexpr (is_p256) {
      constexpr Constant zero = I::split(p, 0, 1);
      V2XAUTH_UNROLL for (size_t i = 0; i < limbs; ++i) a[i] += zero[i];
      a[0] -= k;
      a[96 / I::limb_bits] += k << 96 % I::limb_bits;
      a[192 / I::limb_bits] += k << 192 % I::limb_bits;
      a[224 / I::limb_bits] -= k << 224 % I::limb_bits;
      a.back() += k << I::top_bits;
    } else {
      V2XAUTH_UNROLL for (size_t i = 0; i + 1 < limbs; ++i) I::add_times(a, i, k, limbs_of_p[i]);
      a.back() += I::times(k, limbs_of_p.back());
    }
    return a;
  }

  /// Subtracts as many times p as the top limb shows that it safely can.
  V2XAUTH_INLINE Limbs folded(Limbs a) {
    if constexpr (is_p256) {
      return plus_times_p(a, 0 - (a.back() >> I::top_bits));
    } else {
      // Dividing by p's top 17 bits, rounded up, gives a quotient that is never too large.
      constexpr unsigned dropped = I::top_bits - 17;
      constexpr uint64_t reciprocal = (uint64_t{1} << 47) / ((limbs_of_p.back() >> dropped) + 1);
      const Vector k = I::times(a.back() >> dropped, reciprocal) >> 47;
      // Inverting all bits of p and adding 1 gives -p, and the lowest limb of an odd p cannot overflow.
      V2XAUTH_UNROLL for (size_t i = 0; i + 1 < limbs; ++i)
          I::add_times(a, i, k, (limbs_of_p[i] ^ I::limb_mask) + (i == 0 ? 1 : 0));
      a.back() -= I::times(k, limbs_of_p.back() + 1);
      return a;
    }
  }

  /// Only P-256's products with IFMA are so short that a call costs much beside them, about 8%.
  template <auto Kernel, class... Operands>
  V2XAUTH_INLINE void run(Element& result, const Operands&... operands) {
    if constexpr (is_p256 && I::needs_carried && !Checked) {
      Kernel(result, operands...);
    } else {
      call<Kernel>(result, operands...);
    }
  }
  template <auto Kernel, class... Operands>
  [[gnu::noinline]] static void call(Element& result, const Operands&... operands) {
    Kernel(result, operands...);
  }

  template <bool IsSquare>
  V2XAUTH_INLINE void product_of(Element& result, const Element& a, const Element& b) {
    assign(result, with(carried(IsSquare ? I::square(a) : I::product(a, b)), of_product(a.bounds, b.bounds)));
  }

  template <bool IsSquare>
  V2XAUTH_INLINE void product_less(Element& result, const Element& a, const Element& b, const Element& c) {
    require(c.bounds, {3, room / 2});
    const Limbs product = IsSquare ? I::square(a) : I::product(a, b);
    constexpr uint64_t times_p = times_p_above(room / 2);
    constexpr Constant bias = I::split(p, times_p, 3);
    Limbs negative;
    V2XAUTH_UNROLL for (size_t i = 0; i < limbs; ++i) negative[i] = bias[i] - c[i];
    assign_sum(result, product, folded(negative),
               of_product(a.bounds, b.bounds).value + after_folding(times_p));
  }

  V2XAUTH_INLINE void product_plus(Element& result, const Element& a, const Element& b, const Element& c,
                                   const Element& d) {
    const Limbs product = I::product(a, b);
    const Element sum = plus(c, d);
    require(sum.bounds, {4, room});
    assign_sum(result, product, sum, of_product(a.bounds, b.bounds).value + Bounds(sum.bounds).value);
  }

  V2XAUTH_INLINE void square_plus_less(Element& result, const Element& a, const Element& c,
                                       const Element& d) {
    require(c.bounds, {4, room});
    require(d.bounds, {1, room / 4});
    const Limbs square = I::square(a);
    constexpr uint64_t times_p = times_p_above(3 * room / 4);
    constexpr Constant bias = I::split(p, times_p, 3);
    Limbs rest;
    V2XAUTH_UNROLL for (size_t i = 0; i < limbs; ++i) rest[i] = c[i] + bias[i] - d[i] - d[i] - d[i];
    assign_sum(result, square, folded(rest),
               of_product(a.bounds, a.bounds).value + after_folding(room + times_p));
  }

  V2XAUTH_INLINE void assign_sum(Element& result, Limbs product, const Limbs& rest, double value) {
    V2XAUTH_UNROLL for (size_t i = 0; i < limbs; ++i) product[i] += rest[i];
    assign(result, with(carried(product), {1, value}));
  }
};

}  // namespace v2xauth::crypto::lanes

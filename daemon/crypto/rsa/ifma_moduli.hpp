#pragma once

// Include this after <immintrin.h>, ec/lanes/target.hpp, equation.hpp and rows.hpp, with AVX-512 IFMA on.

namespace v2xauth::crypto::rsa {

using Vector = uint64_t __attribute__((vector_size(64)));
constexpr uint64_t limb_mask = (uint64_t{1} << lane_limb_bits) - 1;

V2XAUTH_INLINE Vector add_low(Vector sum, Vector a, Vector b) {
  return Vector(_mm512_madd52lo_epu64(__m512i(sum), __m512i(a), __m512i(b)));
}
V2XAUTH_INLINE Vector add_high(Vector sum, Vector a, Vector b) {
  return Vector(_mm512_madd52hi_epu64(__m512i(sum), __m512i(a), __m512i(b)));
}

V2XAUTH_INLINE void transpose(Vector* rows) {
  constexpr Vector lane = {0, 1, 2, 3, 4, 5, 6, 7};
  V2XAUTH_UNROLL for (size_t step = 0; step < 3; ++step) {
    const size_t distance = size_t{1} << step;
    const Vector lower = lane + (lane >> step & 1) * (lane_count - distance);
    V2XAUTH_UNROLL for (size_t row = 0; row < lane_count; ++row) {
      if ((row & distance) != 0) continue;
      const auto a = __m512i(rows[row]);
      const auto b = __m512i(rows[row + distance]);
      rows[row] = Vector(_mm512_permutex2var_epi64(a, __m512i(lower), b));
      rows[row + distance] = Vector(_mm512_permutex2var_epi64(a, __m512i(lower + distance), b));
    }
  }
}

/// Eight items side by side, each with its own modulus of at most Bits bits. Numbers have limbs of 52 bits,
/// and stay below twice their modulus.
template <size_t Bits, class Item>
class ModulusLanes {
 public:
  static constexpr size_t limbs = lane_limbs(Bits);
  using Lanes = lanes::Vectors<Vector, limbs>;

  template <class NumberOf>
  ModulusLanes(std::span<const Item> items, const NumberOf& modulus_of) : items_(items) {
    load(modulus_, modulus_of);
    for (size_t lane = 0; lane < lane_count; ++lane)
      negative_inverse_[lane] = negative_inverse_of(modulus_[0][lane]);
  }

  /// `number_of` gives an item's 64-bit limbs. Spare lanes repeat the first item.
  template <class NumberOf>
  void load(Lanes& out, const NumberOf& number_of) const {
    std::array<const uint64_t*, lane_count> sources;
    for (size_t lane = 0; lane < lane_count; ++lane)
      sources[lane] = number_of(items_[lane < items_.size() ? lane : 0]);
    load_from(out, sources);
  }

  /// a = a * b / R. A column gathers at most four terms of 52 bits from each row, so it cannot overflow.
  [[gnu::noinline]] void multiply(Lanes& a, const Lanes& b) const {
    const Lanes& n = modulus_;
    Lanes sum{};
    for (const Vector factor : b) {
      const Vector lowest = add_low(sum[0], a[0], factor);
      const Vector quotient = add_low(Vector{}, lowest, negative_inverse_);
      sum[1] += add_low(lowest, n[0], quotient) >> lane_limb_bits;
#pragma GCC unroll 80
      for (size_t i = 1; i < limbs; ++i) {
        const Vector column = add_low(add_high(sum[i], a[i - 1], factor), a[i], factor);
        sum[i - 1] = add_low(add_high(column, n[i - 1], quotient), n[i], quotient);
      }
      sum.back() = add_high(add_high(Vector{}, a.back(), factor), n.back(), quotient);
      // Keeps `sum` in memory. Without this, the compiler shuffles limbs between registers and the stack.
      asm volatile("" : : "r"(&sum) : "memory");
    }
    Vector carry{};
    for (size_t i = 0; i < limbs; ++i) {
      a[i] = (sum[i] + carry) & limb_mask;
      carry = (sum[i] + carry) >> lane_limb_bits;
    }
  }

  /// Bit i of the result is set if a and b are congruent in lane i.
  unsigned which_are_congruent(Lanes& a, Lanes& b) const {
    reduce_once(a);
    reduce_once(b);
    Vector difference{};
    for (size_t i = 0; i < limbs; ++i) difference |= a[i] ^ b[i];
    return _mm512_testn_epi64_mask(__m512i(difference), __m512i(difference)) & ((1U << items_.size()) - 1);
  }

 private:
  static constexpr size_t words = Bits / 64;

  static void load_from(Lanes& out, const std::array<const uint64_t*, lane_count>& sources) {
    lanes::Vectors<Vector, words + 1> wide;
    for (size_t word = 0; word < words; word += lane_count) {
      V2XAUTH_UNROLL for (size_t lane = 0; lane < lane_count; ++lane) wide[word + lane] =
          Vector(_mm512_loadu_si512(sources[lane] + word));
      transpose(&wide[word]);
    }
    wide[words] = Vector{};
#pragma GCC unroll 80
    for (size_t i = 0; i < limbs; ++i) {
      const size_t word = i * lane_limb_bits / 64;
      const size_t shift = i * lane_limb_bits % 64;
      out[i] = (wide[word] >> shift | wide[word + 1] << 1 << (63 - shift)) & limb_mask;
    }
  }

  void reduce_once(Lanes& a) const {
    Lanes reduced;
    Vector borrow{};
    for (size_t i = 0; i < limbs; ++i) {
      const Vector difference = a[i] - modulus_[i] - borrow;
      reduced[i] = difference & limb_mask;
      borrow = difference >> 63;
    }
    for (size_t i = 0; i < limbs; ++i) a[i] ^= (a[i] ^ reduced[i]) & (borrow - 1);
  }

  Lanes modulus_;
  Vector negative_inverse_{};
  std::span<const Item> items_;
};

}  // namespace v2xauth::crypto::rsa

#pragma once

#include "crypto/ec/lanes/target.hpp"

namespace v2xauth::crypto::lanes {

/// How a number modulo the prime p is split into limbs, and the constants that follow from that. The
/// Montgomery factor R is 2^(limb_bits * limbs).
template <const auto& Prime, unsigned LimbBits>
struct Layout {
  using Number = std::remove_cvref_t<decltype(Prime.value)>;

  static constexpr const auto& prime = Prime;
  static constexpr unsigned limb_bits = LimbBits;
  static constexpr uint64_t limb_mask = (uint64_t{1} << limb_bits) - 1;
  static constexpr size_t limbs = Number::bits / limb_bits + 1;
  /// R is 2^spare_bits times the Montgomery factor of the scalar code.
  static constexpr unsigned spare_bits = limb_bits * limbs - Number::bits;
  /// How many bits of p are in the top limb.
  static constexpr unsigned top_bits = limb_bits - spare_bits;
  using Constant = std::array<uint64_t, limbs>;

  /// k * number, in which each limb but the top has borrowed `weight` from the one above.
  static constexpr Constant split(const Number& number, uint64_t k = 1, uint64_t weight = 0) {
    Constant result{};
    __uint128_t sum = 0;
    for (size_t i = 0; i < limbs; ++i) {
      for (size_t bit = 0, at = i * limb_bits; bit < limb_bits && at < Number::bits; ++bit, ++at)
        sum += __uint128_t{k * (number[at / 64] >> at % 64 & 1)} << bit;
      result[i] = i + 1 < limbs ? (static_cast<uint64_t>(sum) & limb_mask) + (weight << limb_bits)
                                : static_cast<uint64_t>(sum);
      result[i] -= i > 0 ? weight : 0;
      sum >>= limb_bits;
    }
    return result;
  }

  /// A step of Montgomery's reduction clears a column by adding q * p, for q = column * negative_inverse. If
  /// p's lowest limb is all ones, q is the column's own low bits. They are then dropped, and q * (p + 1) is
  /// added instead, which has several limbs of zero. `reducer` is p or p + 1 accordingly.
  static constexpr uint64_t negative_inverse = Prime.negative_inverse & limb_mask;
  static constexpr bool ends_in_ones = negative_inverse == 1;
  static constexpr Constant reducer = [] {
    Number number = Prime.value;
    add_in_place(number, Number{ends_in_ones ? 1U : 0U});
    return split(number);
  }();
};

}  // namespace v2xauth::crypto::lanes

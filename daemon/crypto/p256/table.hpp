#pragma once

#include "crypto/p256/points.hpp"

namespace v2xauth::crypto::p256 {

/// A table for the point P has one row for each `window` bits of a scalar. Row j holds the odd multiples
/// 1, 3, ..., 2^window - 1 of 2^(window * j) * P, so a multiple of P is a sum of one entry from each
/// row, with no doubling.
struct TableShape {
  unsigned window;

  constexpr size_t rows() const { return (256 + window - 1) / window; }
  constexpr size_t row_size() const { return size_t{1} << (window - 1); }
  constexpr size_t size() const { return rows() * row_size(); }
};

/// A scalar as the sum of digit(j) * 2^(window * j), mod n, in which every digit is odd. None is zero, so
/// every signature adds the same number of points.
class OddDigits {
 public:
  struct Digit {
    size_t column;  // The magnitude is 2 * column + 1.
    bool negative;
  };

  /// For scalar < n. An even scalar is written as -(n - scalar).
  ///
  /// With B = window * rows, an odd u is the sum of (2 * b_j - (2^window - 1)) * 2^(window * j), where the
  /// b_j are the plain digits of (u + 2^B - 1) / 2: that is u shifted right by one, with bit B - 1 set.
  OddDigits(const U256& scalar, TableShape shape) : window_(shape.window), negated_(!scalar.is_odd()) {
    U256 complement = order.value;
    subtract_in_place(complement, scalar);
    const U256 u = select(0 - static_cast<uint64_t>(negated_), complement, scalar);
    bits_ = {u[0] >> 1 | u[1] << 63, u[1] >> 1 | u[2] << 63, u[2] >> 1 | u[3] << 63, u[3] >> 1, 0};
    const size_t top_bit = shape.window * shape.rows() - 1;
    bits_[top_bit / 64] |= uint64_t{1} << top_bit % 64;
  }

  Digit operator[](size_t row) const {
    const size_t start = row * window_;
    const __uint128_t two_words = static_cast<__uint128_t>(bits_[start / 64 + 1]) << 64 | bits_[start / 64];
    const auto plain = static_cast<uint64_t>(two_words >> start % 64);
    const uint64_t positive = plain >> (window_ - 1) & 1;
    const uint64_t column_mask = (uint64_t{1} << (window_ - 1)) - 1;
    return {(plain ^ (positive - 1)) & column_mask, (positive == 0) != negated_};
  }

 private:
  std::array<uint64_t, 5> bits_{};
  unsigned window_;
  bool negated_;
};

/// Calls `visit(entry, negative)` for each entry whose signed sum is scalar * (the table's point).
template <class Visit>
void for_each_term(const Affine* table, TableShape shape, const U256& scalar, const Visit& visit) {
  const OddDigits digits(scalar, shape);
  for (size_t row = 0; row < shape.rows(); ++row) {
    const OddDigits::Digit digit = digits[row];
    visit(table[row * shape.row_size() + digit.column], digit.negative);
  }
}

/// sum += scalar * (the table's point)
template <class A>
void add_multiple(Jacobian& sum, const Affine* table, TableShape shape, const U256& scalar) {
  for_each_term(table, shape, scalar, [&](const Affine& entry, bool negative) {
    Points<A>::add_in_place(sum, Points<A>::negated_if(negative, entry));
  });
}

}  // namespace v2xauth::crypto::p256

#pragma once

#include <bit>

#include "crypto/ec/points.hpp"
#include "crypto/ec/table_shape.hpp"

namespace v2xauth::crypto::ec {

/// A scalar of curve C as the sum of digit(j) * 2^(window * j), mod n, in which every digit is odd. None is
/// zero, so every signature adds the same number of points.
template <class C>
class OddDigits {
 public:
  using Element = typename C::Element;

  struct Digit {
    size_t column;  // The magnitude is 2 * column + 1.
    bool negative;
  };

  OddDigits() = default;

  /// For scalar < n. An even scalar is written as -(n - scalar).
  ///
  /// With B = window * rows, an odd u is the sum of (2 * b_j - (2^window - 1)) * 2^(window * j), where the
  /// b_j are the plain digits of (u + 2^B - 1) / 2: that is u shifted right by one, with bit B - 1 set.
  /// Inverting those bits negates the sum.
  OddDigits(const Element& scalar, TableShape shape) : window_(shape.window) {
    const uint64_t negated = (scalar[0] & 1) - 1;
    Element complement = C::order.value;
    subtract_in_place(complement, scalar);
    const Element half = shifted_right(select(negated, complement, scalar), 1);
    for (size_t i = 0; i < Element::limbs; ++i) bits_[i] = half[i];
    const size_t top_bit = shape.window * shape.rows() - 1;
    bits_[top_bit / 64] |= uint64_t{1} << top_bit % 64;
    for (uint64_t& word : bits_) word ^= negated;
  }

  Digit operator[](size_t row) const {
    const size_t start = row * window_;
    uint64_t plain = 0;
    if constexpr (std::endian::native == std::endian::little) {
      std::memcpy(&plain, reinterpret_cast<const uint8_t*>(bits_.data()) + start / 8, sizeof plain);
      plain >>= start % 8;
    } else {
      plain = bits_[start / 64] >> start % 64 | bits_[start / 64 + 1] << 1 << (63 - start % 64);
    }
    const uint64_t positive = plain >> (window_ - 1) & 1;
    const uint64_t column_mask = (uint64_t{1} << (window_ - 1)) - 1;
    return {(plain ^ (positive - 1)) & column_mask, positive == 0};
  }

  /// The b_j side by side, for code that finds the digits of several scalars at once.
  const std::array<uint64_t, Element::limbs + 1>& bits() const { return bits_; }

 private:
  std::array<uint64_t, Element::limbs + 1> bits_{};
  unsigned window_ = 0;
};

/// Calls `visit(entry, negative)` for each entry whose signed sum is scalar * (the table's point).
template <class G, class Visit>
void for_each_term(const Table& table, const typename G::Element& scalar, const Visit& visit) {
  const OddDigits<typename G::Parameters> digits(scalar, table.shape);
  const auto* row = static_cast<const typename G::Affine*>(table.entries);
  const size_t row_size = table.shape.row_size();
  for (size_t i = 0, rows = table.shape.rows(); i < rows; ++i, row += row_size) {
    const auto digit = digits[i];
    visit(row[digit.column], digit.negative);
  }
}

/// sum += scalar * (the table's point)
template <class G>
void add_multiple(typename G::Jacobian& sum, const Table& table, const typename G::Element& scalar) {
  for_each_term<G>(table, scalar, [&](const typename G::Affine& entry, bool negative) {
    G::add_in_place(sum, G::negated_if(negative, entry));
  });
}

}  // namespace v2xauth::crypto::ec

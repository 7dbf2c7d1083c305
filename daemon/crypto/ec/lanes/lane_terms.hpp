#pragma once

#include "crypto/ec/lanes/target.hpp"

namespace v2xauth::crypto::lanes {

/// A pointer to a table entry. The lowest bit of the pointer says whether the entry is to be negated.
template <class Affine>
class Term {
 public:
  Term() = default;
  Term(const Affine& entry, bool negative)
      : marked_(reinterpret_cast<const char*>(&entry) + (negative ? 1 : 0)) {}

  uint64_t sign() const { return reinterpret_cast<uintptr_t>(marked_) & 1; }
  const Affine& entry() const { return *reinterpret_cast<const Affine*>(marked_ - sign()); }
  /// An entry is read once, and should not push others out of the cache. It lies in one line, or in two.
  void prefetch() const {
    __builtin_prefetch(marked_, 0, 0);
    if (sizeof(Affine) > 64) __builtin_prefetch(marked_ + 64, 0, 0);
    asm volatile("");  // Without this, GCC drops a caller that does nothing else.
  }

 private:
  const char* marked_;
};

/// Writes the terms of scalar * (the table's point), `stride` places apart. Returns the next such place.
template <class G>
V2XAUTH_INLINE Term<typename G::Affine>* list_terms(const ec::Table& table, const typename G::Element& scalar,
                                                    Term<typename G::Affine>* next, size_t stride) {
  const ec::OddDigits<typename G::Parameters> digits(scalar, table.shape);
  const auto* row = static_cast<const typename G::Affine*>(table.entries);
  const size_t row_size = table.shape.row_size();
  for (size_t i = 0, rows = table.shape.rows(); i < rows; ++i, row += row_size, next += stride) {
    const auto digit = digits[i];
    *next = {row[digit.column], digit.negative};
  }
  return next;
}

/// list_terms() for one scalar and one table in each lane. The tables have one shape. `next_place()` gives
/// room for the L::width terms of a row.
template <class L, class G, class NextPlace>
V2XAUTH_INLINE void list_terms_in_lanes(
    const typename L::template EachLane<const ec::Table*>& tables,
    const typename L::template EachLane<const typename G::Element*>& scalars, const NextPlace& next_place) {
  using Vector = typename L::Vector;
  const ec::TableShape shape = tables[0]->shape;
  std::array<Vector, G::Element::limbs + 1> bits;
  Vector row_start;
  for (size_t lane = 0; lane < L::width; ++lane) {
    const ec::OddDigits<typename G::Parameters> digits(*scalars[lane], shape);
    V2XAUTH_UNROLL for (size_t i = 0; i < bits.size(); ++i) bits[i][lane] = digits.bits()[i];
    row_start[lane] = reinterpret_cast<uintptr_t>(tables[lane]->entries);
  }

  // This is OddDigits::operator[], and then the constructor of Term.
  for (size_t row = 0, rows = shape.rows(); row < rows; ++row, row_start += shape.row_bytes()) {
    const size_t start = row * shape.window;
    const Vector plain = bits[start / 64] >> start % 64 | bits[start / 64 + 1] << 1 << (63 - start % 64);
    const Vector negative = (plain >> (shape.window - 1) & 1) - 1;
    const Vector column = (plain ^ negative) & (shape.row_size() - 1);
    const Vector terms = row_start + column * sizeof(typename G::Affine) - negative;
    std::memcpy(static_cast<void*>(next_place()), &terms, sizeof terms);
  }
}

}  // namespace v2xauth::crypto::lanes

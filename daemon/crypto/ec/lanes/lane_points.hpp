#pragma once

#include "crypto/ec/lanes/lane_field.hpp"

namespace v2xauth::crypto::lanes {

/// An entry of a table, and whether it is to be negated.
class Term {
 public:
  Term() = default;
  Term(const Affine& entry, bool negative)
      : marked_(reinterpret_cast<const char*>(&entry) + (negative ? 1 : 0)) {}

  uint64_t sign() const { return reinterpret_cast<uintptr_t>(marked_) & 1; }
  const Affine& entry() const { return *reinterpret_cast<const Affine*>(marked_ - sign()); }
  /// An entry is read once, and should not push others out of the cache.
  void prefetch() const {
    __builtin_prefetch(marked_, 0, 0);
    asm volatile("");  // Otherwise GCC drops a caller that does nothing else.
  }

 private:
  const char* marked_;
};

/// A point (x, y) of a table is held here as (x / 4, y / 8). That is a point of a curve isomorphic to
/// P-256, on which chords add by the same formulas. The lanes' R is 16 or 32 times the scalar one, so this
/// takes no more than a shift on the way in and out, and both read one table.
template <class L>
struct LanePoint {
  static constexpr unsigned x_shift = L::spare_bits - 2;
  static constexpr unsigned y_shift = L::spare_bits - 3;

  /// Weight 1, and below R / 4.
  typename L::Element x;
  /// Weight 2, and below R / 4.
  typename L::Element y;

  /// Takes one term for each lane.
  [[gnu::noinline]] void load(const Term* terms) {
    typename L::template EachLane<const U256*> xs, ys;
    typename L::Vector signs;
    V2XAUTH_UNROLL for (size_t lane = 0; lane < L::width; ++lane) {
      xs[lane] = &terms[lane].entry().x;
      ys[lane] = &terms[lane].entry().y;
    }
    std::memcpy(static_cast<void*>(&signs), terms, sizeof signs);
    x = L::template load<x_shift>(xs);
    y = L::negated_where(0 - (signs & 1), L::template load<y_shift>(ys));
  }

  /// For a sum, whose y has weight 1.
  void store(const typename L::template EachLane<Affine*>& entries) const {
    typename L::template EachLane<U256*> xs, ys;
    for (size_t lane = 0; lane < L::width; ++lane) {
      xs[lane] = &entries[lane]->x;
      ys[lane] = &entries[lane]->y;
    }
    L::template store<x_shift>(x, xs);
    L::template store<y_shift>(y, ys);
  }
};

/// From elements of the scalar field to those of the lanes. The values are below R.
template <class L>
typename L::Element to_lanes(const U256* elements) {
  typename L::template EachLane<const U256*> places;
  for (size_t lane = 0; lane < L::width; ++lane) places[lane] = elements + lane;
  return L::template load<L::spare_bits>(places);
}

template <class L>
typename L::template EachLane<U256> from_lanes(const typename L::Element& a) {
  typename L::template EachLane<U256> elements;
  typename L::template EachLane<U256*> places;
  for (size_t lane = 0; lane < L::width; ++lane) places[lane] = &elements[lane];
  L::template store<L::spare_bits>(a, places);
  return elements;
}

}  // namespace v2xauth::crypto::lanes

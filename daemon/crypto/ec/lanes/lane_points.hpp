#pragma once

#include "crypto/ec/lanes/lane_field.hpp"

namespace v2xauth::crypto::lanes {

/// A pointer to a table entry. The lowest bit of the pointer says whether the entry is to be negated.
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
    asm volatile("");  // Without this, GCC drops a caller that does nothing else.
  }

 private:
  const char* marked_;
};

/// A table's point (x, y) is held here as (x / 4, y / 8), which lies on a curve isomorphic to P-256 with the
/// same addition formulas. The lanes' Montgomery factor R is 16 or 32 times the scalar code's, so converting
/// takes only a shift, and both can read the same table.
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

  /// Requires y to have weight 1, as the result of an addition has.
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

/// Converts elements from the scalar code's Montgomery form to that of the lanes. The values are below R.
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

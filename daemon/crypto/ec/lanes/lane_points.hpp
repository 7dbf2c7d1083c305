#pragma once

#include "crypto/ec/lanes/lane_field.hpp"
#include "crypto/ec/lanes/lane_terms.hpp"

namespace v2xauth::crypto::lanes {

/// How many vectors are worked on in step. One product waits for its own carries about half of the time, so
/// the processor needs others to overlap it with.
constexpr size_t groups_in_step = 4;

/// Does the first step for every item, then the second for every item, and so on.
template <class Item, class... Step>
V2XAUTH_INLINE void in_step(std::span<Item> items, const Step&... steps) {
  const auto for_all = [&](const auto& step) __attribute__((always_inline)) {
    for (Item& item : items) step(item);
  };
  (for_all(steps), ...);
}

/// A table's point (x, y) is held here as (x * u^2, y * u^3), for u = 2^-scale_bits. That lies on an
/// isomorphic curve with the same addition formulas. The lanes' Montgomery factor is a power of two times the
/// scalar code's, so converting takes only a shift, and both can read the same table.
template <class L>
struct LanePoint {
  using Affine = ec::AffinePoint<typename L::Number>;

  static constexpr unsigned x_shift = L::spare_bits - 2 * L::scale_bits;
  static constexpr unsigned y_shift = L::spare_bits - 3 * L::scale_bits;

  /// Both are below a quarter of the room. The weight of x is 1, and that of y is 2.
  typename L::Element x;
  typename L::Element y;

  /// Takes one term for each lane.
  [[gnu::noinline]] void load(const Term<Affine>* terms) {
    typename L::template EachLane<const typename L::Number*> xs, ys;
    typename L::Vector signs;
    V2XAUTH_UNROLL for (size_t lane = 0; lane < L::width; ++lane) {
      xs[lane] = &terms[lane].entry().x;
      ys[lane] = &terms[lane].entry().y;
    }
    std::memcpy(static_cast<void*>(&signs), terms, sizeof signs);
    L::assign(x, L::template load<x_shift>(xs));
    L::assign(y, L::negated_where(0 - (signs & 1), L::template load<y_shift>(ys)));
  }

  [[gnu::noinline]] void store(const typename L::template EachLane<Affine*>& entries) const {
    typename L::template EachLane<typename L::Number*> xs, ys;
    for (size_t lane = 0; lane < L::width; ++lane) {
      xs[lane] = &entries[lane]->x;
      ys[lane] = &entries[lane]->y;
    }
    L::template store<x_shift>(x, xs);
    L::template store<y_shift>(y, ys);
  }

  void assign(const LanePoint& other) {
    L::assign(x, other.x);
    L::assign(y, other.y);
  }
};

/// Converts one element for each lane from the scalar code's Montgomery form to that of the lanes.
template <class L>
[[gnu::noinline]] typename L::Element to_lanes(const typename L::Number* elements) {
  typename L::template EachLane<const typename L::Number*> places;
  for (size_t lane = 0; lane < L::width; ++lane) places[lane] = elements + lane;
  return L::multiply(L::template load<0>(places), L::template power_of_two<L::spare_bits>());
}

template <class L>
[[gnu::noinline]] typename L::template EachLane<typename L::Number> from_lanes(const typename L::Element& a) {
  typename L::template EachLane<typename L::Number> elements;
  typename L::template EachLane<typename L::Number*> places;
  for (size_t lane = 0; lane < L::width; ++lane) places[lane] = &elements[lane];
  L::template store<0>(L::multiply(a, L::template power_of_two<-L::spare_bits>()), places);
  return elements;
}

}  // namespace v2xauth::crypto::lanes

#pragma once

#include "crypto/ec/lanes/lane_points.hpp"

namespace v2xauth::crypto::lanes {

/// The SIMD version of ec::invert_all(): three products for each element, and one inversion for all, which
/// is done in the scalar field F.
template <class L, class F>
class LaneInverter {
 public:
  using Element = typename L::Element;

  /// `write(i, element)` gives each element, of which no lane may be zero. `use(first, inverses)` then gets
  /// the inverses in blocks of groups_in_step at most, from the last block down, and may change them.
  template <class Write, class Use>
  void invert(size_t count, const Write& write, const Use& use) {
    if (elements_.size() < count) {
      elements_.resize(count);
      products_.resize(count + chains);
    }
    for (size_t chain = 0; chain < chains; ++chain)
      L::assign(products_[chain], L::template power_of_two<0>());
    for (size_t i = 0; i < count; ++i) {
      write(i, elements_[i]);
      if (i > 0) L::multiply(products_[i - 1 + chains], products_[i - 1], elements_[i - 1]);
    }
    L::multiply(products_[count - 1 + chains], products_[count - 1], elements_[count - 1]);

    typename L::template EachLane<typename L::Number> inverted;
    ec::invert_all<F>(from_lanes<L>(L::multiply(products_[count], products_[count + 1])), inverted);
    const Element inverse_of_both = to_lanes<L>(inverted.data());
    std::array<Element, chains> running;
    L::multiply(running[count % chains], inverse_of_both, products_[count + 1]);
    L::multiply(running[(count + 1) % chains], inverse_of_both, products_[count]);

    std::array<Element, groups_in_step> inverses;
    for (size_t end = count; end > 0;) {
      const size_t first = (end - 1) / groups_in_step * groups_in_step;
      for (size_t i = end; i-- > first;) {
        L::multiply(inverses[i - first], running[i % chains], products_[i]);
        if (i >= chains) L::multiply(running[i % chains], running[i % chains], elements_[i]);
      }
      use(first, std::span(inverses).first(end - first));
      end = first;
    }
  }

 private:
  /// Even and odd elements have a running product each, so that the processor can overlap the two.
  static constexpr size_t chains = 2;

  std::vector<Element> elements_;
  /// At i + chains, the product of the elements of i's parity up to i.
  std::vector<Element> products_;
};

}  // namespace v2xauth::crypto::lanes

#pragma once

#include "crypto/ec/lanes/lane_points.hpp"

namespace v2xauth::crypto::lanes {

/// Sets to 1 the lanes that may be zero, since one zero spoils a whole batch of inverses. Returns a bit for
/// each of them.
template <class L>
V2XAUTH_INLINE unsigned replace_zeros(typename L::Element& a) {
  const unsigned zeros = L::maybe_zero(a);
  for (unsigned left = zeros; left != 0; left &= left - 1)
    [[unlikely]] L::set_to_one(a, static_cast<size_t>(std::countr_zero(left)));
  return zeros;
}

/// Inverts all lanes of two elements with one inversion, which is done in the scalar field F.
template <class L, class F>
void invert_both(std::span<typename L::Element, 2> inverses,
                 std::span<const typename L::Element, 2> elements) {
  typename L::template EachLane<typename L::Number> inverted;
  ec::invert_all<F>(from_lanes<L>(L::multiply(elements[0], elements[1])), inverted);
  const typename L::Element inverse_of_both = to_lanes<L>(inverted.data());
  L::multiply(inverses[0], inverse_of_both, elements[1]);
  L::multiply(inverses[1], inverse_of_both, elements[0]);
}

/// The SIMD version of ec::invert_all(): three products for each element, and one inversion for all.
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

    // The running inverse for element i is at (count + i) % chains.
    std::array<Element, chains> running;
    invert_both<L, F>(running, std::span(products_).subspan(count).template first<chains>());

    std::array<Element, groups_in_step> inverses;
    for (size_t end = count; end > 0;) {
      const size_t first = (end - 1) / groups_in_step * groups_in_step;
      for (size_t i = end; i-- > first;) {
        Element& inverse = running[(count + i) % chains];
        L::multiply(inverses[i - first], inverse, products_[i]);
        if (i >= chains) L::multiply(inverse, inverse, elements_[i]);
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

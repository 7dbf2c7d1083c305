#pragma once

#include "crypto/lanes/lane_points.hpp"

namespace v2xauth::crypto::lanes {

/// ec::AffineAdder on lanes: five products and a square for each sum, and one inversion for all. The scalar
/// group G does that.
template <class L, class G>
class LaneAdder {
 public:
  using Point = LanePoint<L>;

  /// a[i] += b[i]. Where the two may be equal or opposite, the sum is meaningless, and `on_degenerate` gets
  /// its place among all lanes. `meanwhile(step)` is called for each step from 0 up to `count`.
  ///
  /// A run is below 0.57R, so the running products stay below 2.3p, and the sums below 3.1p.
  template <class OnDegenerate, class Meanwhile>
  void add(Point* a, const Point* b, size_t count, const OnDegenerate& on_degenerate,
           const Meanwhile& meanwhile) {
    if (runs_.size() < count) {
      runs_.resize(count);
      products_.resize(count + chains);
    }
    products_[0] = products_[1] = one_;
    for (size_t i = 0; i < count; ++i) {
      runs_[i] = L::template subtract<1>(b[i].x, a[i].x);
      for (unsigned zeros = L::maybe_zero(runs_[i]); zeros != 0; zeros &= zeros - 1) [[unlikely]] {
          const auto lane = static_cast<size_t>(std::countr_zero(zeros));
          L::set_to_one(runs_[i], lane);
          on_degenerate(i * L::width + lane);
        }
      L::multiply(products_[i + chains], products_[i], runs_[i]);
    }

    const Element inverse_of_both = invert(L::multiply(products_[count], products_[count + 1]));
    std::array<Element, chains> inverses;
    inverses[count % chains] = L::multiply(inverse_of_both, products_[count + 1]);
    inverses[(count + 1) % chains] = L::multiply(inverse_of_both, products_[count]);

    for (size_t i = count; i-- > 0;) {
      meanwhile(count - 1 - i);
      Element& inverse = inverses[i % chains];
      const Element run_inverse = L::multiply(inverse, products_[i]);
      L::multiply(inverse, inverse, runs_[i]);
      const Element slope = L::multiply(run_inverse, L::template subtract<2>(b[i].y, a[i].y));
      const Element x = L::square_subtract(slope, L::add(a[i].x, b[i].x));
      L::multiply_subtract(a[i].y, slope, L::template subtract<1>(a[i].x, x), a[i].y);
      L::assign(a[i].x, x);
    }
  }

  /// The same for points in memory, as ec::TableBuilder asks for it.
  void add(std::span<const typename ec::AffineAdder<G>::Pair> pairs) {
    const size_t count = (pairs.size() + L::width - 1) / L::width;
    const auto pair_at = [&](size_t i) { return pairs[std::min(i, pairs.size() - 1)]; };
    points_.resize(std::max(points_.size(), 2 * count));
    for (size_t i = 0; i < count; ++i) {
      typename L::template EachLane<Term> a, b;
      for (size_t lane = 0; lane < L::width; ++lane) {
        a[lane] = {*pair_at(i * L::width + lane).a, false};
        b[lane] = {*pair_at(i * L::width + lane).b, false};
      }
      points_[i].load(a.data());
      points_[count + i].load(b.data());
    }
    doubtful_.clear();
    add(
        points_.data(), &points_[count], count, [&](size_t i) { doubtful_.push_back(pair_at(i)); },
        [](size_t) {});
    for (size_t i = 0; i < count; ++i) {
      typename L::template EachLane<Affine*> sums;
      for (size_t lane = 0; lane < L::width; ++lane) sums[lane] = pair_at(i * L::width + lane).sum;
      points_[i].store(sums);
    }
    scalar_adder_.add(doubtful_);
  }

 private:
  using Element = typename L::Element;
  /// Even and odd runs have a running product each, so that the processor can overlap the two.
  static constexpr size_t chains = 2;

  static Element invert(const Element& a) {
    typename L::template EachLane<U256> inverses;
    ec::invert_all<typename G::F>(from_lanes<L>(a), inverses);
    return L::reduced(to_lanes<L>(inverses.data()));
  }

  Element one_ = L::broadcast(G::F::modulus.doubled(G::F::one, L::spare_bits));
  std::vector<Element> runs_;
  /// At i + chains, the product of the runs of i's parity up to i.
  std::vector<Element> products_;
  std::vector<Point> points_;
  std::vector<typename ec::AffineAdder<G>::Pair> doubtful_;
  ec::AffineAdder<G> scalar_adder_;
};

}  // namespace v2xauth::crypto::lanes

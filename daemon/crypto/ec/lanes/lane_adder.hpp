#pragma once

#include "crypto/ec/lanes/lane_points.hpp"

namespace v2xauth::crypto::lanes {

/// The SIMD version of ec::AffineAdder: five products and a square for each sum, and one inversion for all,
/// which is done in the scalar group G. A "run" is the denominator of a slope, b.x - a.x.
template <class L, class G>
class LaneAdder {
 public:
  using Element = typename L::Element;
  using Point = LanePoint<L>;
  using Pair = typename ec::AffineAdder<G>::Pair;
  using Fork = typename ec::AffineAdder<G>::Fork;

  /// a[i] += b[i]. If two points may be equal or opposite, their sum is meaningless, and `on_degenerate` gets
  /// i * width + lane. `after(i)` is called from the last i down, once b[i] is no longer needed.
  template <class OnDegenerate, class After>
  void add(Point* a, const Point* b, size_t count, const OnDegenerate& on_degenerate, const After& after) {
    for_each_run(a, b, count, on_degenerate, [&](size_t i, const Element& run_inverse) {
      add_one(a[i], b[i], run_inverse);
      after(i);
    });
  }

  /// add() and add_and_subtract() on points in memory are the interface that ec::TableBuilder needs.
  void add(std::span<const Pair> pairs) {
    const auto pair_at = [&](size_t i) { return pairs[std::min(i, pairs.size() - 1)]; };
    const size_t count = load(pairs.size(), pair_at);
    doubtful_pairs_.clear();
    add(
        points_.data(), &points_[count], count, [&](size_t i) { doubtful_pairs_.push_back(pair_at(i)); },
        [&](size_t i) { store(points_[i], i, [&](size_t place) { return pair_at(place).sum; }); });
    scalar_adder_.add(doubtful_pairs_);
  }

  /// The sum and the difference share the inverse of their run.
  void add_and_subtract(std::span<const Fork> forks) {
    const auto fork_at = [&](size_t i) { return forks[std::min(i, forks.size() - 1)]; };
    const size_t count = load(forks.size(), [&](size_t i) { return fork_at(i).pair; });
    Point* const a = points_.data();
    const Point* const b = a + count;
    doubtful_forks_.clear();
    const auto on_degenerate = [&](size_t i) { doubtful_forks_.push_back(fork_at(i)); };
    for_each_run(a, b, count, on_degenerate, [&](size_t i, const Element& run_inverse) {
      const Element falling_slope = L::multiply(run_inverse, L::add(a[i].y, b[i].y));
      Point difference;
      L::square_subtract(difference.x, falling_slope, L::add(a[i].x, b[i].x));
      L::multiply_subtract(difference.y, falling_slope, L::template subtract<1>(difference.x, a[i].x),
                           a[i].y);
      add_one(a[i], b[i], run_inverse);
      store(difference, i, [&](size_t place) { return fork_at(place).difference; });
      store(a[i], i, [&](size_t place) { return fork_at(place).pair.sum; });
    });
    scalar_adder_.add_and_subtract(doubtful_forks_);
  }

  /// Inverts each lane. None may be zero.
  static Element invert(const Element& a) {
    typename L::template EachLane<U256> inverses;
    ec::invert_all<typename G::F>(from_lanes<L>(a), inverses);
    return L::reduced(to_lanes<L>(inverses.data()));
  }

 private:
  /// Even and odd runs have a running product each, so that the processor can overlap the two.
  static constexpr size_t chains = 2;

  /// Calls `use(i, 1 / (b[i].x - a[i].x))` from the last i down. A run is below 0.57R, so the running
  /// products stay below 2.3p, and the sums below 3.1p.
  template <class OnDegenerate, class Use>
  void for_each_run(const Point* a, const Point* b, size_t count, const OnDegenerate& on_degenerate,
                    const Use& use) {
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
      Element& inverse = inverses[i % chains];
      const Element run_inverse = L::multiply(inverse, products_[i]);
      L::multiply(inverse, inverse, runs_[i]);
      use(i, run_inverse);
    }
  }

  V2XAUTH_INLINE void add_one(Point& a, const Point& b, const Element& run_inverse) {
    const Element slope = L::multiply(run_inverse, L::template subtract<2>(b.y, a.y));
    const Element x = L::square_subtract(slope, L::add(a.x, b.x));
    L::multiply_subtract(a.y, slope, L::template subtract<1>(a.x, x), a.y);
    L::assign(a.x, x);
  }

  /// Fills `points_` with every pair's a, then every pair's b. Returns the number of vectors in each half.
  template <class PairAt>
  size_t load(size_t pairs, const PairAt& pair_at) {
    const size_t count = (pairs + L::width - 1) / L::width;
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
    return count;
  }

  template <class EntryAt>
  static void store(const Point& point, size_t group, const EntryAt& entry_at) {
    typename L::template EachLane<Affine*> entries;
    for (size_t lane = 0; lane < L::width; ++lane) entries[lane] = entry_at(group * L::width + lane);
    point.store(entries);
  }

  Element one_ = L::broadcast(G::F::modulus.doubled(G::F::one, L::spare_bits));
  std::vector<Element> runs_;
  /// At i + chains, the product of the runs of i's parity up to i.
  std::vector<Element> products_;
  std::vector<Point> points_;
  std::vector<Pair> doubtful_pairs_;
  std::vector<Fork> doubtful_forks_;
  ec::AffineAdder<G> scalar_adder_;
};

}  // namespace v2xauth::crypto::lanes

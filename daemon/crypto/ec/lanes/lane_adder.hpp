#pragma once

#include "crypto/ec/lanes/lane_inverter.hpp"

namespace v2xauth::crypto::lanes {

/// The SIMD version of ec::AffineAdder: five products and a square for each sum, and one inversion for all.
/// A "run" is the denominator of a slope, b.x - a.x.
template <class L, class G>
class LaneAdder {
 public:
  using Element = typename L::Element;
  using Point = LanePoint<L>;
  using Pair = typename ec::AffineAdder<G>::Pair;
  using Fork = typename ec::AffineAdder<G>::Fork;

  /// a[i] += b[i]. If two points may be equal or opposite, their sum is meaningless, and `on_degenerate` gets
  /// i * width + lane.
  template <class OnDegenerate>
  void add(Point* a, const Point* b, size_t count, const OnDegenerate& on_degenerate) {
    invert_runs(a, b, count, on_degenerate, [&](size_t first, std::span<Element> run_inverses) {
      add_block(a + first, b + first, run_inverses);
    });
  }

  /// add() and add_and_subtract() on points in memory are the interface that ec::TableBuilder needs.
  void add(std::span<const Pair> pairs) {
    const auto pair_at = [&](size_t i) { return pairs[std::min(i, pairs.size() - 1)]; };
    const size_t count = load(pairs.size(), pair_at);
    doubtful_pairs_.clear();
    add(points_.data(), &points_[count], count, [&](size_t i) { doubtful_pairs_.push_back(pair_at(i)); });
    for (size_t i = 0; i < count; ++i) store(points_[i], i, [&](size_t place) { return pair_at(place).sum; });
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
    invert_runs(a, b, count, on_degenerate, [&](size_t first, std::span<Element> run_inverses) {
      // The results go to memory that is in no cache.
      for (size_t place = first * L::width; place < (first + run_inverses.size()) * L::width; ++place) {
        prefetch(fork_at(place).difference, sizeof(Affine));
        prefetch(fork_at(place).pair.sum, sizeof(Affine));
      }
      std::array<Point, groups_in_step> differences;
      subtract_block(differences.data(), a + first, b + first, run_inverses);
      add_block(a + first, b + first, run_inverses);
      for (size_t i = first; i < first + run_inverses.size(); ++i) {
        store(differences[i - first], i, [&](size_t place) { return fork_at(place).difference; });
        store(a[i], i, [&](size_t place) { return fork_at(place).pair.sum; });
      }
    });
    scalar_adder_.add_and_subtract(doubtful_forks_);
  }

  LaneInverter<L, typename G::F>& inverter() { return inverter_; }

 private:
  using Affine = typename G::Affine;

  template <class OnDegenerate, class Use>
  void invert_runs(const Point* a, const Point* b, size_t count, const OnDegenerate& on_degenerate,
                   const Use& use) {
    const auto write = [&](size_t i, Element& run) {
      L::assign(run, L::template subtract<1>(b[i].x, a[i].x));
      for (unsigned zeros = replace_zeros<L>(run); zeros != 0; zeros &= zeros - 1)
        on_degenerate(i * L::width + static_cast<size_t>(std::countr_zero(zeros)));
    };
    inverter_.invert(count, write, use);
  }

  /// Each loop's products are independent, so the processor overlaps them. The inverses become the slopes.
  [[gnu::noinline]] static void add_block(Point* a, const Point* b, std::span<Element> slopes) {
    const size_t count = slopes.size();
    std::array<Element, groups_in_step> x;
    for (size_t i = 0; i < count; ++i)
      L::multiply(slopes[i], slopes[i], L::template subtract<2>(b[i].y, a[i].y));
    for (size_t i = 0; i < count; ++i) L::square_subtract(x[i], slopes[i], L::plus(a[i].x, b[i].x));
    for (size_t i = 0; i < count; ++i) {
      L::multiply_subtract(a[i].y, slopes[i], L::template subtract<1>(a[i].x, x[i]), a[i].y);
      L::assign(a[i].x, x[i]);
    }
  }

  static void subtract_block(Point* result, const Point* a, const Point* b,
                             std::span<const Element> inverses) {
    const size_t count = inverses.size();
    std::array<Element, groups_in_step> falls;  // The slopes, negated.
    for (size_t i = 0; i < count; ++i) L::multiply(falls[i], inverses[i], L::add(a[i].y, b[i].y));
    for (size_t i = 0; i < count; ++i) L::square_subtract(result[i].x, falls[i], L::plus(a[i].x, b[i].x));
    for (size_t i = 0; i < count; ++i)
      L::multiply_subtract(result[i].y, falls[i], L::template subtract<1>(result[i].x, a[i].x), a[i].y);
  }

  /// Fills `points_` with every pair's a, then every pair's b. Returns the number of vectors in each half.
  template <class PairAt>
  size_t load(size_t pairs, const PairAt& pair_at) {
    const size_t count = (pairs + L::width - 1) / L::width;
    points_.resize(std::max(points_.size(), 2 * count));
    for (size_t i = 0; i < count; ++i) {
      typename L::template EachLane<Term<Affine>> a, b;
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

  LaneInverter<L, typename G::F> inverter_;
  std::vector<Point> points_;
  std::vector<Pair> doubtful_pairs_;
  std::vector<Fork> doubtful_forks_;
  ec::AffineAdder<G> scalar_adder_;
};

}  // namespace v2xauth::crypto::lanes

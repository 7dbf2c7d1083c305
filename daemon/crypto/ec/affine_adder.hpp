#pragma once

#include <stdexcept>
#include <vector>

#include "crypto/ec/points.hpp"

namespace v2xauth::crypto::ec {

/// Adds many pairs of affine points with one shared inversion: five products and a square for each,
/// against eleven in Jacobian coordinates.
template <class G>
class AffineAdder {
 public:
  using Element = typename G::Element;
  using Affine = typename G::Affine;

  struct Pair {
    const Affine* a;
    const Affine* b;
    Affine* sum;
  };

  struct Fork {
    Pair pair;
    Affine* difference;
  };

  /// Does *sum = *a + *b for `pair_at(0)` to `pair_at(count - 1)`. A sum may overwrite its own `a`. The
  /// formula fails for equal or opposite points. Such a pair gets a meaningless sum and a call of
  /// `on_degenerate(i)`, and does not affect the other pairs.
  template <class PairAt, class OnDegenerate>
  void add(size_t count, const PairAt& pair_at, const OnDegenerate& on_degenerate) {
    if (runs_.size() < count) {
      runs_.resize(count);
      slopes_.resize(count);
    }
    for (size_t i = 0; i < count; ++i) {
      const Pair pair = pair_at(i);
      runs_[i] = F::subtract(pair.b->x, pair.a->x);
      if (runs_[i].is_zero()) [[unlikely]] {
        runs_[i] = F::one;
        on_degenerate(i);
      }
    }
    invert_all<F>(std::span(runs_).first(count), slopes_);

    // Each loop does one product: its iterations are independent, so the processor overlaps them.
    for (size_t i = 0; i < count; ++i) {
      const Pair pair = pair_at(i);
      slopes_[i] = F::multiply(slopes_[i], F::subtract(pair.b->y, pair.a->y));
    }
    std::vector<Element>& sum_x = runs_;
    for (size_t i = 0; i < count; ++i) {
      const Pair pair = pair_at(i);
      sum_x[i] = F::subtract(F::subtract(F::square(slopes_[i]), pair.a->x), pair.b->x);
    }
    for (size_t i = 0; i < count; ++i) {
      const Pair pair = pair_at(i);
      pair.sum->y = F::subtract(F::multiply(slopes_[i], F::subtract(pair.a->x, sum_x[i])), pair.a->y);
      pair.sum->x = sum_x[i];
    }
  }

  /// Adds pairs that cannot be equal or opposite, such as an odd and an even multiple of one point.
  void add(std::span<const Pair> pairs) {
    add(
        pairs.size(), [&](size_t i) { return pairs[i]; },
        [](size_t) {
          throw std::logic_error("an odd and an even multiple of a point on the curve have the same x");
        });
  }

  /// Like add(), and also sets *difference = *a - *b. No result may overwrite an operand.
  void add_and_subtract(std::span<const Fork> forks) {
    pairs_.clear();
    negatives_.resize(forks.size());
    for (size_t i = 0; i < forks.size(); ++i) {
      negatives_[i] = G::negated_if(true, *forks[i].pair.b);
      pairs_.push_back(forks[i].pair);
      pairs_.push_back({forks[i].pair.a, &negatives_[i], forks[i].difference});
    }
    add(pairs_);
  }

 private:
  using F = typename G::F;

  std::vector<Element> runs_;
  std::vector<Element> slopes_;
  std::vector<Pair> pairs_;
  std::vector<Affine> negatives_;
};

}  // namespace v2xauth::crypto::ec

#pragma once

#include "crypto/ec/lanes/lane_inverter.hpp"

namespace v2xauth::crypto::lanes {

/// Adds up many chains of points side by side, with one inversion for each pass over them all.
///
/// The products are those of LaneAdder. But a chain always has an addition a + b under way, and finishing it
/// leads straight into the next, so the sum itself is never worked out. That saves a tenth of the
/// instructions, and a chain's memory is visited once for each addition.
///
/// Batch inversion gives its results backwards, so each pass takes the chains in the opposite order to the
/// pass before.
template <class L, class G>
class LaneChains {
 public:
  using Element = typename L::Element;
  using Point = LanePoint<L>;

  /// The state of the addition a + b that is under way, in each lane.
  struct Chain {
    /// b.x - a.x
    Element run;
    /// b.y - a.y, times the product of the earlier runs in its pass.
    Element rise;
    Point b;
    /// A bit for each lane whose sum is meaningless, because two points may have been equal or opposite.
    unsigned doubtful;
  };

  LaneChains() { products_.fill(L::template power_of_two<0>()); }

  /// Begins a chain with the addition of `chain.b` and `next`.
  void begin(Chain& chain, const Point& next) {
    L::assign(chain.run, L::template subtract<1>(next.x, chain.b.x));
    L::assign(chain.rise, L::template subtract<2>(next.y, chain.b.y));
    chain.b.assign(next);
    chain.doubtful = replace_zeros<L>(chain.run);
    join_next_pass(chain);
  }

  /// Starts a pass, in which extend() or end() must take every chain that has not ended. Returns false if
  /// there is none.
  bool start_pass() {
    if (next_pass_.empty()) return false;
    invert_both<L, typename G::F>(inverses_, products_);
    for (Element& product : products_) L::assign(product, L::template power_of_two<0>());
    std::swap(pass_, next_pass_);
    return true;
  }
  bool is_in_pass() const { return !pass_.empty(); }

  /// For each of the pass's next `count` chains, finishes the addition, and begins that of its sum and the
  /// point that `next_for(chain)` returns.
  template <class NextFor>
  void extend(size_t count, const NextFor& next_for) {
    in_blocks(count, [&](Block block) {
      for (size_t i = 0; i < block.size(); ++i) {
        Chain& chain = *block[i];
        const Point& next = next_for(chain);
        L::multiply_add(chain.rise, chain.rise, offsets_[i], chain.b.y, next.y);
        L::assign(chain.run, L::template subtract<2, 2>(next.x, L::plus(chain.b.x, offsets_[i])));
        chain.b.assign(next);
        chain.doubtful |= replace_zeros<L>(chain.run);
      }
      for (size_t i = 0; i < block.size(); ++i) {
        if (i < pass_.size()) prefetch(pass_.rbegin()[i], 2 * sizeof(Element));
        join_next_pass(*block[i]);
      }
    });
  }

  /// For each of the pass's next `count` chains, finishes the addition, leaves the sum in `b`, and calls
  /// `on_end(chain)`.
  template <class OnEnd>
  void end(size_t count, const OnEnd& on_end) {
    in_blocks(count, [&](Block block) {
      for (size_t i = 0; i < block.size(); ++i) {
        Point& b = block[i]->b;
        L::assign(b.x, L::reduced(L::plus(b.x, offsets_[i])));
        const Element minus_y = L::reduced(L::plus(L::multiply(block[i]->rise, offsets_[i]), b.y));
        L::assign(b.y, L::negated_where(typename L::Vector{} - 1, minus_y));
        on_end(*block[i]);
      }
    });
  }

 private:
  using Block = std::span<Chain* const>;

  void join_next_pass(Chain& chain) {
    Element& product = products_[next_pass_.size() % 2];
    next_pass_.push_back(&chain);
    L::multiply(chain.rise, chain.rise, product);
    L::multiply(product, product, chain.run);
  }

  /// Takes chains out of the pass, turns each `rise` into the slope, and finds each offset. The sum is then
  /// (b.x + offset, -b.y - slope * offset).
  template <class Use>
  void in_blocks(size_t count, const Use& use) {
    while (count > 0) {
      std::array<Chain*, groups_in_step> block;
      const size_t size = std::min(count, block.size());
      for (size_t i = 0; i < size; ++i) {
        Chain& chain = *(block[i] = pass_.back());
        pass_.pop_back();
        prefetch(&chain.b, sizeof chain.b);
        Element& inverse = inverses_[pass_.size() % 2];
        L::multiply(chain.rise, chain.rise, inverse);
        L::multiply(inverse, inverse, chain.run);
      }
      // The sum's x is slope^2 - a.x - b.x, and a.x is b.x - run.
      for (size_t i = 0; i < size; ++i)
        L::square_add_less_thrice(offsets_[i], block[i]->rise, block[i]->run, block[i]->b.x);
      use(Block(block.data(), size));
      count -= size;
    }
  }

  /// The chains that this pass has yet to take, from the back.
  std::vector<Chain*> pass_;
  std::vector<Chain*> next_pass_;
  /// The products of the runs at the even and at the odd places of `next_pass_`. The processor can overlap
  /// the two.
  std::array<Element, 2> products_;
  /// The inverses of the same products for `pass_`.
  std::array<Element, 2> inverses_;
  std::array<Element, groups_in_step> offsets_;
};

}  // namespace v2xauth::crypto::lanes

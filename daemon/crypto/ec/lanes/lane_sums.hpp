#pragma once

#include "crypto/ec/lanes/lane_adder.hpp"

namespace v2xauth::crypto::lanes {

/// Verifies signatures whose keys have tables, one in each lane. A "group" is one vector's worth of lanes.
///
/// Each signature's table entries are added into a few partial sums, a round at a time, while the next
/// round's entries are prefetched. A tree of additions leaves two points, whose sum is compared with r
/// without being computed.
template <class L, class G>
class LaneSums {
 public:
  using Signatures = std::span<const ec::Signature<G>>;

  /// Takes 1 to ec::signatures_per_run signatures, whose tables must all have the same shape.
  void verify(Signatures signatures, const ec::Table& generator, LaneAdder<L, G>& adder) {
    groups_ = (signatures.size() + L::width - 1) / L::width;
    row_ = groups_ * L::width;
    const size_t rows = generator.shape.rows() + signatures[0].task->key_table.shape.rows();
    size_t sums = std::clamp<size_t>(additions_per_round / row_, least_sums, rows / 2);
    list_all_terms(signatures, generator, rows);

    Doubts doubtful;
    const auto on_degenerate = [&](size_t i) { doubtful.set(i % row_); };
    const size_t round = sums * groups_;
    const size_t total = rows * groups_;
    points_.resize(std::max(points_.size(), 2 * round));
    Point* const addends = &points_[round];
    for (size_t i = 0; i < 2 * round + prefetch_lead; ++i) {
      if (i < 2 * round) prefetch(i);
      if (i >= prefetch_lead) load(points_[i - prefetch_lead], i - prefetch_lead);
    }
    for (size_t first = round; first < total; first += round) {
      // Each addend is replaced by the next round's as soon as it is used, from the last down.
      const size_t next = std::min(first + round, total);
      const size_t coming = std::min(round, total - next);
      size_t asked_from = coming;
      const auto prefetch_down_to = [&](size_t i) {
        while (asked_from > i) prefetch(next + --asked_from);
      };
      prefetch_down_to(coming - std::min(coming, prefetch_lead + prefetch_burst));
      adder.add(points_.data(), addends, next - first, on_degenerate, [&](size_t i) {
        if (i >= coming) return;
        if (i % prefetch_burst == 0) prefetch_down_to(i - std::min(i, prefetch_lead + prefetch_burst));
        load(addends[i], next + i);
      });
    }
    while (sums > 2) {  // The last half is added to the first; an odd one in the middle waits.
      const size_t pairs = sums / 2;
      sums -= pairs;
      adder.add(points_.data(), &points_[sums * groups_], pairs * groups_, on_degenerate, [](size_t) {});
    }
    for (size_t group = 0; group < groups_; ++group) conclude(signatures, group, generator, doubtful);
  }

 private:
  using Affine = typename G::Affine;
  using Point = LanePoint<L>;
  using Element = typename L::Element;
  using Doubts = std::bitset<ec::signatures_per_run>;

  /// Enough additions to amortise the inversion, and few enough to stay in the cache.
  static constexpr size_t additions_per_round = 1024;
  /// The fewest partial sums. In the largest batches, saving inversions matters more than cache misses.
  static constexpr size_t least_sums = 4;
  /// How many groups ahead to prefetch. That many additions take longer than a read from memory. Narrow
  /// vectors have more limbs, so a longer lead would push the entries out of the first cache again.
  static constexpr size_t prefetch_lead = std::max<size_t>(L::width, 4);
  /// Groups prefetched together. A prefetch stalls on a TLB miss, but several misses are served at once.
  static constexpr size_t prefetch_burst = 8 / L::width;

  /// Term t of signature i goes to terms_[t * row_ + i]. The last signature also fills the spare lanes.
  void list_all_terms(Signatures signatures, const ec::Table& generator, size_t rows) {
    terms_.resize(std::max(terms_.size(), rows * row_));
    for (size_t i = 0; i < row_; ++i) {
      const ec::Signature<G>& signature = signatures[std::min(i, signatures.size() - 1)];
      Term<Affine>* const next = list_terms<G>(generator, signature.u1, &terms_[i], row_);
      list_terms<G>(signature.task->key_table, signature.u2, next, row_);
    }
  }

  /// prefetch() and load() index `terms_` by group.
  void prefetch(size_t group) const {
    V2XAUTH_UNROLL for (size_t lane = 0; lane < L::width; ++lane) terms_[group * L::width + lane].prefetch();
  }
  void load(Point& point, size_t group) const { point.load(&terms_[group * L::width]); }

  /// The sum of a and b has x = r exactly if rise^2 = run^2 * (r + a.x + b.x).
  void conclude(Signatures signatures, size_t group, const ec::Table& generator,
                const Doubts& doubtful) const {
    const size_t first = group * L::width;
    typename L::template EachLane<const typename G::Element*> plain_r;
    for (size_t lane = 0; lane < L::width; ++lane)
      plain_r[lane] = &signatures[std::min(first + lane, signatures.size() - 1)].r;
    const Point& a = points_[group];
    const Point& b = points_[groups_ + group];
    const Element r = L::multiply(L::template load<0>(plain_r), r_importer_);
    const Element run = L::template subtract<1>(b.x, a.x);
    const Element rise = L::reduced(L::template subtract<2>(b.y, a.y));
    Element difference = L::reduced(run);
    L::square(difference, difference);
    L::multiply(difference, difference, L::add(L::plus(a.x, b.x), r));
    L::square_subtract(difference, rise, difference);
    const auto differences = from_lanes<L>(difference);
    const unsigned has_no_run = L::maybe_zero(run);

    for (size_t lane = 0; lane < L::width && first + lane < signatures.size(); ++lane) {
      const ec::Signature<G>& signature = signatures[first + lane];
      // Special cases take the scalar path, including an r so small that x might be r + n. In practice only a
      // crafted signature comes here, and it slows only itself.
      if (doubtful[first + lane] || (has_no_run >> lane & 1) != 0 ||
          (signature.r.limb.back() == 0 && signature.in_range)) {
        ec::verify_alone(signature, generator);
      } else {
        signature.conclude(differences[lane].is_zero());
      }
    }
  }

  /// The factor that takes a plain x to that of a LanePoint.
  static Element make_r_importer() {
    typename L::template EachLane<typename G::Element> factors;
    factors.fill(G::F::modulus.doubled(G::import_x(G::F::one), Point::x_shift));
    return to_lanes<L>(factors.data());
  }

  Element r_importer_ = make_r_importer();
  size_t groups_ = 0;
  /// The number of signatures, rounded up to whole groups.
  size_t row_ = 0;
  std::vector<Term<Affine>> terms_;
  std::vector<Point> points_;
};

}  // namespace v2xauth::crypto::lanes

#pragma once

#include "crypto/ec/lanes/lane_chains.hpp"

namespace v2xauth::crypto::lanes {

/// Verifies signatures whose keys have tables, one in each lane. A "group" is one vector's worth of lanes.
///
/// Each signature's table entries are dealt out to a few partial sums, while later entries are
/// prefetched. Once the entries run out, every other sum ends, and goes into the next. That leaves
/// two points, whose sum is compared with r without being computed.
template <class L, class G>
class LaneSums {
 public:
  using Signatures = std::span<const ec::Signature<G>>;

  /// Takes 1 to ec::signatures_per_run signatures, whose tables must all have the same shape.
  void verify(Signatures signatures, const ec::Table& generator) {
    groups_ = (signatures.size() + L::width - 1) / L::width;
    const size_t rows = generator.shape.rows() + signatures[0].task->key_table.shape.rows();
    const size_t sums = std::clamp<size_t>(additions_per_pass / (groups_ * L::width), least_sums, rows / 2);
    list_all_terms(signatures, generator, rows, sums);

    chains_.resize(std::max(chains_.size(), sums * groups_));
    const std::span chains = std::span(chains_).first(sums * groups_);
    for (size_t i = chains.size(); i-- > 0;) load_terms(chains[i].b);
    for (Chain& chain : chains) adder_.begin(chain, load_terms(loaded_));
    add_up(rows - 2 * sums, sums);
    for (size_t group = 0; group < groups_; ++group) conclude(signatures, group, generator);
  }

 private:
  using Affine = typename G::Affine;
  using Point = LanePoint<L>;
  using Element = typename L::Element;
  using Chain = typename LaneChains<L, G>::Chain;

  /// Enough additions to amortise the inversion, and few enough to stay in the cache.
  static constexpr size_t additions_per_pass = 1024;
  /// The fewest partial sums. In the largest batches, saving inversions matters more than cache misses.
  static constexpr size_t least_sums = 4;
  /// How many groups ahead to prefetch. That many additions take longer than a read from memory. Narrow
  /// vectors have more limbs, so a longer lead would push the entries out of the first cache again.
  static constexpr size_t prefetch_lead = std::max<size_t>(L::width, 6);

  /// Lists the terms in the order in which the chains take them. Each pass takes `sums` rows, and the first
  /// goes from the last group down. The last signature also fills the spare lanes.
  void list_all_terms(Signatures signatures, const ec::Table& generator, size_t rows, size_t sums) {
    terms_.resize(std::max(terms_.size(), (rows * groups_ + prefetch_lead) * L::width));
    for (size_t group = 0; group < groups_; ++group) {
      typename L::template EachLane<const ec::Table*> generators, keys;
      typename L::template EachLane<const typename G::Element*> u1, u2;
      for (size_t lane = 0; lane < L::width; ++lane) {
        const auto& signature = signatures[std::min(group * L::width + lane, signatures.size() - 1)];
        generators[lane] = &generator;
        keys[lane] = &signature.task->key_table;
        u1[lane] = &signature.u1;
        u2[lane] = &signature.u2;
      }
      size_t row = 0;
      size_t end_of_pass = 0;
      size_t place_in_row = group;
      const auto next_place = [&] {
        if (row == end_of_pass) {
          end_of_pass += sums;
          place_in_row = groups_ - 1 - place_in_row;
        }
        return &terms_[(row++ * groups_ + place_in_row) * L::width];
      };
      list_terms_in_lanes<L, G>(generators, u1, next_place);
      list_terms_in_lanes<L, G>(keys, u2, next_place);
    }
    next_terms_ = terms_.data();
    for (size_t i = 0; i < prefetch_lead * L::width; ++i) terms_[i].prefetch();
  }

  const Point& load_terms(Point& point) {
    const Term<Affine>* const coming = next_terms_ + prefetch_lead * L::width;
    V2XAUTH_UNROLL for (size_t lane = 0; lane < L::width; ++lane) coming[lane].prefetch();
    point.load(std::exchange(next_terms_, next_terms_ + L::width));
    return point;
  }

  /// Leaves two complete sums in `ended_`. A sum's chains, one for each group, are always taken together.
  void add_up(size_t rows_left, size_t sums) {
    size_t ended_sums = 0;
    for (std::vector<const Chain*>& ended : ended_) ended.resize(groups_);
    const auto group_of = [&](const Chain& chain) { return (&chain - chains_.data()) % groups_; };
    while (adder_.start_pass()) {
      const size_t rows = std::min(rows_left, sums);
      rows_left -= rows;
      adder_.extend(rows * groups_,
                    [&](const Chain& /*chain*/) -> const Point& { return load_terms(loaded_); });
      while (adder_.is_in_pass()) {
        if (ended_sums == 0 || sums == 2) {
          adder_.end(groups_, [&](const Chain& chain) { ended_[ended_sums][group_of(chain)] = &chain; });
          ++ended_sums;
          continue;
        }
        adder_.extend(groups_, [&](Chain& chain) -> const Point& {
          const Chain& ended = *ended_[0][group_of(chain)];
          chain.doubtful |= ended.doubtful;
          return ended.b;
        });
        ended_sums = 0;
        --sums;
      }
    }
  }

  /// The sum of a and b has x = r exactly if rise^2 = run^2 * (r + a.x + b.x).
  void conclude(Signatures signatures, size_t group, const ec::Table& generator) const {
    const size_t first = group * L::width;
    typename L::template EachLane<const typename G::Element*> plain_r;
    for (size_t lane = 0; lane < L::width; ++lane)
      plain_r[lane] = &signatures[std::min(first + lane, signatures.size() - 1)].r;
    const Point& a = ended_[0][group]->b;
    const Point& b = ended_[1][group]->b;
    const Element r = L::multiply(L::template load<0>(plain_r), r_importer_);
    const Element run = L::template subtract<1>(b.x, a.x);
    const Element rise = L::reduced(L::template subtract<2>(b.y, a.y));
    Element difference = L::reduced(run);
    L::square(difference, difference);
    L::multiply(difference, difference, L::add(L::plus(a.x, b.x), r));
    L::square_subtract(difference, rise, difference);
    const auto differences = from_lanes<L>(difference);
    const unsigned doubtful = ended_[0][group]->doubtful | ended_[1][group]->doubtful | L::maybe_zero(run);

    for (size_t lane = 0; lane < L::width && first + lane < signatures.size(); ++lane) {
      const ec::Signature<G>& signature = signatures[first + lane];
      // Special cases take the scalar path, including an r so small that x might be r + n. In practice only a
      // crafted signature comes here, and it slows only itself.
      if ((doubtful >> lane & 1) != 0 || (signature.r.limb.back() == 0 && signature.in_range)) {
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
  LaneChains<L, G> adder_;
  /// The chain of sum s and group g is at s * groups_ + g.
  std::vector<Chain> chains_;
  /// The chains of the sums that are complete and have not gone into another, by group.
  std::array<std::vector<const Chain*>, 2> ended_;
  /// Beyond the last term are some that are only prefetched.
  std::vector<Term<Affine>> terms_;
  const Term<Affine>* next_terms_ = nullptr;
  Point loaded_;
};

}  // namespace v2xauth::crypto::lanes

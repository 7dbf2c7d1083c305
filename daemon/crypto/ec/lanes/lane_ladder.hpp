#pragma once

#include "crypto/ec/lanes/lane_keys.hpp"
#include "crypto/ec/lanes/lane_tables.hpp"

namespace v2xauth::crypto::lanes {

/// Works with keys that have no tables, one in each lane. The scalar version is ec::KeyMultiplier. A "group"
/// is one vector's worth of lanes, and the last key also fills the spare ones.
template <class L, class G>
class LaneLadder {
 public:
  using Signature = ec::Signature<G>;
  using Signatures = std::span<const Signature>;

  /// Returns the signatures left to the scalar code: invalid keys, and sums of equal or opposite points.
  Signatures verify(Signatures signatures, const ec::Table& generator, LaneAdder<L, G>& adder) {
    left_over_.clear();
    for (const bool implicit : {false, true}) {
      if (!read_keys(signatures, implicit)) continue;
      build_multiples(adder);
      ec::in_pieces(std::span(keys_.chosen), groups_in_step * L::width, [&](Chosen some) {
        const auto sums = multiply(some, &generator);
        for (size_t group = 0; group < sums.size(); ++group)
          conclude(some.subspan(group * L::width), sums[group]);
      });
    }
    return left_over_;
  }

  /// Builds the tables of up to L::width keys, given as signatures whose u2 is 1. Returns those that are left
  /// to the scalar code.
  Signatures build_tables(Signatures keys, LaneAdder<L, G>& adder) {
    left_over_.clear();
    for (const bool implicit : {false, true}) {
      if (!read_keys(keys, implicit)) continue;
      if (implicit) build_multiples(adder);
      const auto points = implicit ? multiply(keys_.chosen, nullptr) : load_points();
      if (std::ranges::any_of(from_lanes<L>(points[0].z), &G::Element::is_zero)) {
        for (const Signature* key : keys_.chosen) left_over_.push_back(*key);
        continue;
      }
      const ec::TableShape whole = keys[0].task->key_table.shape;
      tables_.build(points, whole, whole.rows(), adder, [&](size_t i) {
        return static_cast<Affine*>(
            keys_.chosen[std::min(i, keys_.chosen.size() - 1)]->task->key_table.entries);
      });
    }
    return left_over_;
  }

 private:
  using Affine = typename G::Affine;
  using Chosen = std::span<const Signature* const>;
  using Points = std::span<LaneJacobian<L>>;
  static constexpr ec::TableShape shape{5, G::Element::bits};

  static size_t groups_for(size_t lanes) { return (lanes + L::width - 1) / L::width; }

  /// An issuer that has no table takes a second point for each key. Returns whether there is any valid key.
  bool read_keys(Signatures signatures, bool implicit) {
    const bool with_issuers = implicit && signatures[0].task->issuer_table.entries == nullptr;
    points_each_ = with_issuers ? 2 : 1;
    keys_.read(signatures, implicit, with_issuers, left_over_);
    return !keys_.chosen.empty();
  }

  Points points_for(size_t lanes) {
    points_.resize(std::max(points_.size(), groups_for(lanes)));
    return {points_.data(), groups_for(lanes)};
  }

  Points load_points() {
    const Points points = points_for(keys_.points.size());
    terms_.resize(points.size() * L::width);
    for (size_t i = 0; i < terms_.size(); ++i)
      terms_[i] = {keys_.points[std::min(i, keys_.points.size() - 1)], false};
    for (size_t group = 0; group < points.size(); ++group) points[group].load(&terms_[group * L::width]);
    return points;
  }

  /// The first row of a table for each point.
  void build_multiples(LaneAdder<L, G>& adder) {
    const Points points = load_points();
    multiples_.resize(std::max(multiples_.size(), points.size() * L::width * shape.row_size()));
    tables_.build(points, shape, 1, adder, [&](size_t i) { return &multiples_[i * shape.row_size()]; });
  }

  /// Lists each step's terms for all lanes: the ladder's from the top row down, then the issuer's, then G's.
  /// So an implicit key that is infinity makes z zero, before G's terms could hide that.
  void list_steps(Chosen some, size_t lanes, const ec::Table* generator) {
    const bool implicit = some[0]->task->job->key.is_implicit;
    const ec::Table* const issuers = implicit && points_each_ == 1 ? &some[0]->task->issuer_table : nullptr;
    terms_.resize(lanes * (shape.rows() * points_each_ + (issuers != nullptr ? issuers->shape.rows() : 0) +
                           (generator != nullptr ? generator->shape.rows() : 0)));
    for (size_t lane = 0; lane < lanes; ++lane) {
      const auto place = &some[std::min(lane, some.size() - 1)];
      const Signature& signature = **place;
      for (size_t point = 0; point < points_each_; ++point) {
        const ec::OddDigits<typename G::Parameters> digits(
            implicit && point == 0 ? ec::times_factor<G>(signature.u2, signature.task->job->key)
                                   : signature.u2,
            shape);
        const Affine* const row =
            &multiples_[((place - keys_.chosen.data()) * points_each_ + point) * shape.row_size()];
        for (size_t step = 0; step < shape.rows(); ++step) {
          const auto digit = digits[shape.rows() - 1 - step];
          terms_[(step * points_each_ + point) * lanes + lane] = {row[digit.column], digit.negative};
        }
      }
      Term<Affine>* next = terms_.data() + shape.rows() * points_each_ * lanes + lane;
      if (issuers != nullptr) next = list_terms<G>(signature.task->issuer_table, signature.u2, next, lanes);
      if (generator != nullptr) list_terms<G>(*generator, signature.u1, next, lanes);
    }
  }

  /// u2 * key for some of the chosen signatures, plus u1 * G if there is a generator.
  Points multiply(Chosen some, const ec::Table* generator) {
    const Points sums = points_for(some.size());
    const size_t lanes = sums.size() * L::width;
    list_steps(some, lanes, generator);
    const size_t ladder_steps = shape.rows() * points_each_;
    const size_t steps = terms_.size() / lanes;
    for (size_t group = 0; group < sums.size(); ++group) sums[group].load(&terms_[group * L::width]);
    for (size_t step = 1; step < steps; ++step) {
      if (step + 2 >= ladder_steps && step + 2 < steps) {
        for (const Term<Affine>& term : std::span(terms_).subspan((step + 2) * lanes, lanes)) term.prefetch();
      }
      for (unsigned bit = 0; step < ladder_steps && step % points_each_ == 0 && bit < shape.window; ++bit)
        LaneJacobian<L>::double_all(sums);
      LaneJacobian<L>::add_all(sums, &terms_[step * lanes]);
    }
    return sums;
  }

  void conclude(Chosen from, const LaneJacobian<L>& group) {
    const auto sums = group.without_y();
    for (size_t lane = 0; lane < std::min(L::width, from.size()); ++lane) {
      if (sums[lane].z.is_zero()) {
        left_over_.push_back(*from[lane]);
      } else {
        from[lane]->conclude(G::x_matches(sums[lane], from[lane]->r));
      }
    }
  }

  size_t points_each_ = 1;
  LaneKeys<L, G> keys_;
  LaneTables<L, G> tables_;
  std::vector<Signature> left_over_;
  std::vector<Affine> multiples_;
  std::vector<Term<Affine>> terms_;
  std::vector<LaneJacobian<L>> points_;
};

}  // namespace v2xauth::crypto::lanes

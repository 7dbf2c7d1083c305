#pragma once

#include "crypto/ec/lanes/lane_jacobian.hpp"

namespace v2xauth::crypto::lanes {

/// Verifies a few signatures whose keys have tables, where LaneSums would spend its time on inversions. Each
/// signature's terms are dealt out to several neighbouring lanes, whose sums are then added to each other.
template <class L, class G>
class LaneSpread {
 public:
  /// Takes 1 to L::width signatures, whose tables must all have the same shape.
  void verify(std::span<const ec::Signature<G>> signatures, const ec::Table& generator) {
    const size_t share = L::width / std::bit_ceil(signatures.size());
    const size_t count = generator.shape.rows() + signatures[0].task->key_table.shape.rows();
    terms_.resize(count * signatures.size());
    Term<Affine>* next = terms_.data();
    for (const ec::Signature<G>& signature : signatures) {
      next = list_terms<G>(generator, signature.u1, next, 1);
      next = list_terms<G>(signature.task->key_table, signature.u2, next, 1);
    }

    // The last signature also fills the spare lanes, and a lane that has run out of terms repeats the last.
    const auto terms_from = [&](size_t first) {
      typename L::template EachLane<Term<Affine>> terms;
      for (size_t lane = 0; lane < L::width; ++lane) {
        const size_t signature = std::min(lane >> std::countr_zero(share), signatures.size() - 1);
        terms[lane] = terms_[signature * count + std::min(first + (lane & (share - 1)), count - 1)];
      }
      return terms;
    };
    const auto prefetch_from = [&](size_t first) {
      if (first >= count) return;
      for (const Term<Affine>& term : terms_from(first)) term.prefetch();
    };
    for (size_t step = 0; step <= prefetch_lead; ++step) prefetch_from(step * share);

    sum_.load(terms_from(0).data());
    for (size_t first = share; first < count; first += share) {
      prefetch_from(first + prefetch_lead * share);
      const bool is_ragged = first + share > count;
      if (is_ragged) before_ = sum_;
      LaneJacobian<L>::add_all({&sum_, 1}, terms_from(first).data());
      if (!is_ragged) continue;
      typename L::Vector has_run_out{};
      for (size_t lane = 0; lane < L::width; ++lane)
        has_run_out[lane] = first + lane % share >= count ? UINT64_MAX : 0;
      sum_.assign_where(has_run_out, before_);
    }
    for (size_t bit = 1; bit < share; bit *= 2) sum_.add_other_lane(bit);

    const auto sums = sum_.without_y();
    for (size_t i = 0; i < signatures.size(); ++i) {
      const typename G::Jacobian& sum = sums[i * share];
      // Only a crafted signature has points that meet, and it slows only itself.
      if (sum.z.is_zero()) {
        ec::verify_alone(signatures[i], generator);
      } else {
        signatures[i].conclude(G::x_matches(sum, signatures[i].r));
      }
    }
  }

 private:
  using Affine = typename G::Affine;

  /// How many additions ahead to prefetch.
  static constexpr size_t prefetch_lead = 3;

  std::vector<Term<Affine>> terms_;
  LaneJacobian<L> sum_;
  LaneJacobian<L> before_;
};

}  // namespace v2xauth::crypto::lanes

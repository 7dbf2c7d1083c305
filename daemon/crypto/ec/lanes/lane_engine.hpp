#pragma once

#include "crypto/ec/lanes/lane_ladder.hpp"
#include "crypto/ec/lanes/lane_spread.hpp"
#include "crypto/ec/lanes/lane_sums.hpp"

namespace v2xauth::crypto::lanes {

/// The group G on the SIMD lanes of instruction set I. Special cases go to the scalar code.
template <class I, class G>
class LaneEngine final : public ec::ScalarEngine<G> {
 public:
  void build_rows(const PublicKey& key, const ec::Table& table, size_t first_row, size_t rows) override {
    Scalar::build_rows_with(adder_, key, table, first_row, rows);
  }

  size_t tables_at_once() const override { return L::width; }

  void build_tables(std::span<const ec::Task> tasks) override {
    if (tasks.size() < fewest_keys) return Scalar::build_tables(tasks);
    std::vector<ec::Signature<G>> keys;
    for (const ec::Task& task : tasks) keys.push_back({.task = &task, .in_range = true, .r = {}, .u2 = {1}});
    for (const ec::Signature<G>& key : ladder_.build_tables(keys, adder_))
      Scalar::build_tables({key.task, 1});
  }

  void widen_rows(const ec::Table& narrow, const ec::Table& table, size_t first_row, size_t rows) override {
    Scalar::builder().widen(narrow, table, first_row, rows, adder_);
  }

 private:
  using L = LaneField<I>;
  using Scalar = ec::ScalarEngine<G>;
  using Signatures = typename Scalar::Signatures;

  /// A lone key's doublings form one chain, which the scalar code runs faster.
  static constexpr size_t fewest_keys = std::min<size_t>(2, L::width);
  /// Up to this many signatures, the inversions of LaneSums cost more than its cheaper additions save. That
  /// is two vectors' worth with IFMA, one with AVX2, and half with NEON.
  static constexpr size_t most_to_spread = L::width * L::width / 4;

  void verify_known(Signatures signatures, const ec::Table& generator) override {
    if (signatures.size() > most_to_spread) return sums_.verify(signatures, generator);
    ec::in_pieces(signatures, L::width, [&](Signatures few) { spread_.verify(few, generator); });
  }

  void verify_first_seen(Signatures signatures, const ec::Table& generator) override {
    if (signatures.size() >= fewest_keys) signatures = ladder_.verify(signatures, generator, adder_);
    Scalar::verify_first_seen(signatures, generator);
  }

  LaneAdder<L, G> adder_;
  LaneSums<L, G> sums_;
  LaneSpread<L, G> spread_;
  LaneLadder<L, G> ladder_;
};

template <template <const auto&> class I, template <const auto&> class Arithmetic>
std::unique_ptr<ec::Engine> make_lane_engine(Curve curve) {
  return ec::with_curve(curve, []<class C>(C) {
    return std::unique_ptr<ec::Engine>(new LaneEngine<I<C::prime>, ec::Group<C, Arithmetic>>());
  });
}

}  // namespace v2xauth::crypto::lanes

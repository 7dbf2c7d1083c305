#pragma once

#include "crypto/ec/lanes/lane_sums.hpp"
#include "crypto/ec/lanes/lane_tables.hpp"

namespace v2xauth::crypto::lanes {

/// P-256 on the SIMD lanes of instruction set I. Very small batches and special cases go to the scalar code.
template <class I, template <const auto&> class Arithmetic>
class LaneEngine final : public ec::ScalarEngine<ec::Group<ec::NistP256, Arithmetic>> {
 public:
  void build_rows(const PublicKey& key, const ec::Table& table, size_t first_row, size_t rows) override {
    Scalar::build_rows_with(adder_, key, table, first_row, rows);
  }

  size_t tables_at_once() const override { return L::width; }

  void build_tables(std::span<const ec::Task> tasks) override {
    if (tasks.size() < std::min<size_t>(3, L::width)) return Scalar::build_tables(tasks);
    std::vector<ec::Signature<G>> keys;
    for (const ec::Task& task : tasks) keys.push_back({.task = &task, .in_range = true, .r = {}, .u2 = {1}});
    const auto build = [&](std::span<const ec::Signature<G>* const> chosen, const LaneJacobian<L>& points) {
      std::vector<ec::Table> tables;
      for (const ec::Signature<G>* key : chosen) tables.push_back(key->task->key_table);
      const unsigned doubtful = tables_.build(points, tables, adder_);
      for (size_t lane = 0; lane < L::width; ++lane) {
        if ((doubtful >> lane & 1) != 0)
          Scalar::build_tables({chosen[std::min(lane, chosen.size() - 1)]->task, 1});
      }
    };
    for (const ec::Signature<G>& key : ladder_.find_keys(keys, adder_, build))
      Scalar::build_tables({key.task, 1});
  }

  void widen_rows(const ec::Table& narrow, const ec::Table& table, size_t first_row, size_t rows) override {
    Scalar::builder().widen(narrow, table, first_row, rows, adder_);
  }

 private:
  using G = ec::Group<ec::NistP256, Arithmetic>;
  using L = LaneField<I>;
  using Scalar = ec::ScalarEngine<G>;
  using Signatures = typename Scalar::Signatures;

  void verify_known(Signatures signatures, const ec::Table& generator) override {
    if (signatures.size() < std::min<size_t>(3, L::width)) return Scalar::verify_known(signatures, generator);
    sums_.verify(signatures, generator, adder_);
  }

  void verify_first_seen(Signatures signatures, const ec::Table& generator) override {
    if (signatures.size() >= std::min<size_t>(2, L::width))
      signatures = ladder_.verify(signatures, generator, adder_);
    Scalar::verify_first_seen(signatures, generator);
  }

  LaneAdder<L, G> adder_;
  LaneSums<L, G> sums_;
  LaneLadder<L, G> ladder_;
  LaneTables<L, G> tables_;
};

}  // namespace v2xauth::crypto::lanes

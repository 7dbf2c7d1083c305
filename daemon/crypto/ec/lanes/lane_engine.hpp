#pragma once

#include "crypto/ec/lanes/lane_ladder.hpp"
#include "crypto/ec/lanes/lane_sums.hpp"

namespace v2xauth::crypto::lanes {

/// P-256 on the SIMD lanes of instruction set I. Very small batches and special cases go to the scalar code.
template <class I, template <const auto&> class Arithmetic>
class LaneEngine final : public ec::ScalarEngine<ec::Group<ec::NistP256, Arithmetic>> {
 public:
  void build_rows(const PublicKey& key, const ec::Table& table, size_t first_row, size_t rows) override {
    Scalar::build_rows_with(adder_, key, table, first_row, rows);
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
};

}  // namespace v2xauth::crypto::lanes

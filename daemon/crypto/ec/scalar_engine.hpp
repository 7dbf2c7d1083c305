#pragma once

#include "crypto/ec/key_multiplier.hpp"
#include "crypto/ec/table_sums.hpp"

namespace v2xauth::crypto::ec {

/// The engine without SIMD: it works on one number at a time, on any curve.
template <class G>
class ScalarEngine : public Engine {
 public:
  void verify(std::span<const Task> tasks, const Table& generator) override {
    in_pieces(tasks, signatures_per_run, [&](std::span<const Task> run) {
      const Signatures signatures = reader_.read(run);
      if (run[0].key_table.entries != nullptr) return verify_known(signatures, generator);
      in_pieces(signatures, signatures_per_part,
                [&](Signatures part) { verify_first_seen(part, generator); });
    });
  }

  void build_rows(const PublicKey& key, const Table& table, size_t first_row, size_t rows) override {
    build_rows_with(adder_, key, table, first_row, rows);
  }

  void widen_rows(const Table& narrow, const Table& table, size_t first_row, size_t rows) override {
    builder_.widen(narrow, table, first_row, rows, adder_);
  }

 protected:
  using Signatures = std::span<const Signature<G>>;

  virtual void verify_known(Signatures signatures, const Table& generator) {
    in_pieces(signatures, signatures_per_part, [&](Signatures part) { sums_.verify(part, generator); });
  }

  virtual void verify_first_seen(Signatures signatures, const Table& generator) {
    for (const Signature<G>& signature : signatures) {
      typename G::Jacobian sum =
          multiplier_.multiply(signature.task->job->key, signature.u2, signature.task->issuer_table);
      if (sum.z.is_zero()) {
        *signature.task->verdict = Verdict::bad_key;
        continue;
      }
      add_multiple<G>(sum, generator, signature.u1);
      signature.conclude(G::x_matches(sum, signature.r));
    }
  }

  template <class Adder>
  void build_rows_with(Adder& adder, const PublicKey& key, const Table& table, size_t first_row,
                       size_t rows) {
    const size_t row_size = table.shape.row_size();
    const std::span entries(static_cast<typename G::Affine*>(table.entries), (first_row + rows) * row_size);
    const std::array base = {first_row == 0
                                 ? multiplier_.point_of(key).value()
                                 : doubled(entries[(first_row - 1) * row_size], table.shape.window)};
    builder_.build(base, table.shape, rows, entries.subspan(first_row * row_size), adder);
  }

  TableBuilder<G>& builder() { return builder_; }

 private:
  static typename G::Affine doubled(const typename G::Affine& point, unsigned times) {
    typename G::Jacobian power{point.x, point.y, G::F::one};
    for (unsigned i = 0; i < times; ++i) G::double_in_place(power);
    return G::scaled(power.x, power.y, G::F::invert(power.z));
  }

  KeyMultiplier<G> multiplier_;
  TableBuilder<G> builder_;
  AffineAdder<G> adder_;
  SignatureReader<G> reader_;
  TableSums<G> sums_;
};

template <template <const auto&> class Arithmetic>
std::unique_ptr<Engine> make_scalar_engine(Curve curve) {
  return with_curve(curve, []<class C>(C) -> std::unique_ptr<Engine> {
    return std::make_unique<ScalarEngine<Group<C, Arithmetic>>>();
  });
}

}  // namespace v2xauth::crypto::ec

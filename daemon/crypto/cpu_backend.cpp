#include "crypto/cpu_backend.hpp"

#include "base/page_buffer.hpp"
#include "crypto/p256/batch_verifier.hpp"
#include "crypto/p256/mulx_arithmetic.hpp"
#include "crypto/p256/portable_arithmetic.hpp"
#include "crypto/table_directory.hpp"

namespace v2xauth::crypto {

using p256::Affine;
using p256::signer_table_shape;

class CpuTables {
 public:
  explicit CpuTables(const CpuOptions& options)
      : portable_(options.portable),
        // 32 MiB for G is worth a tenth more speed, but not to someone who is short of memory.
        generator_shape_{options.table_bytes >= size_t{64} << 20 ? 16U : 12U},
        generator_(generator_shape_.size() * sizeof(Affine), options.huge_pages),
        signers_(options.table_bytes, options.huge_pages && !options.has_deadlines),
        directory_(options.table_bytes / (signer_table_shape.size() * sizeof(Affine))) {}

  /// Calls `use` with the fastest arithmetic that may run here.
  template <class Use>
  auto with_arithmetic(const Use& use) const {
    if (portable_) return use(p256::PortableArithmetic{});
#if defined(__x86_64__)
    if (p256::MulxArithmetic::available()) return use(p256::MulxArithmetic{});
#endif
    return use(p256::PortableArithmetic{});
  }

  p256::TableShape generator_shape() const { return generator_shape_; }
  std::span<Affine> generator() const { return generator_.as<Affine>(); }
  std::span<Affine> signer(TableDirectory::Slot slot) const {
    return signers_.as<Affine>().subspan(slot * signer_table_shape.size(), signer_table_shape.size());
  }
  TableDirectory& directory() { return directory_; }

 private:
  bool portable_;
  p256::TableShape generator_shape_;
  PageBuffer generator_;
  PageBuffer signers_;
  TableDirectory directory_;
};

namespace {

template <class A>
class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(std::shared_ptr<CpuTables> tables)
      : tables_(std::move(tables)), verifier_(tables_->generator().data(), tables_->generator_shape()) {}

  std::string_view name() const override { return "cpu"; }
  std::string description() const override { return std::string(A::name); }
  size_t best_batch() const override { return p256::max_batch; }

  void verify(std::span<const EcdsaJob> jobs, std::span<Verdict> verdicts) override {
    for (size_t done = 0; done < jobs.size(); done += p256::max_batch) {
      const size_t count = std::min(p256::max_batch, jobs.size() - done);
      verify_batch(jobs.subspan(done, count), verdicts.subspan(done, count));
    }
  }

  bool maintain() override {
    const auto assignment = tables_->directory().next_to_build();
    if (!assignment) return false;
    // The key has good signatures, so it is on the curve.
    const std::array key{p256::Points<A>::from_key(assignment->key).value()};
    builder_.build(key, signer_table_shape, signer_table_shape.rows(), tables_->signer(assignment->slot));
    tables_->directory().publish(*assignment);
    return true;
  }

 private:
  void verify_batch(std::span<const EcdsaJob> jobs, std::span<Verdict> verdicts) {
    std::array<TableDirectory::Slot, p256::max_batch> slots{};
    std::array<const Affine*, p256::max_batch> key_tables{};
    tables_->directory().acquire(jobs, slots);
    for (size_t i = 0; i < jobs.size(); ++i) {
      if (slots[i] != TableDirectory::no_slot) key_tables[i] = tables_->signer(slots[i]).data();
    }
    verifier_.verify(jobs, key_tables, verdicts);
    tables_->directory().release(jobs, slots, verdicts);
  }

  std::shared_ptr<CpuTables> tables_;
  p256::BatchVerifier<A> verifier_;
  p256::TableBuilder<A> builder_;
};

}  // namespace

std::shared_ptr<CpuTables> make_cpu_tables(const CpuOptions& options) {
  auto tables = std::make_shared<CpuTables>(options);
  tables->with_arithmetic([&]<class A>(A) {
    const p256::TableShape shape = tables->generator_shape();
    p256::TableBuilder<A>().build(std::array{p256::Points<A>::generator()}, shape, shape.rows(),
                                  tables->generator());
  });
  return tables;
}

std::unique_ptr<Backend> make_cpu_backend(std::shared_ptr<CpuTables> tables) {
  return tables->with_arithmetic([&]<class A>(A) -> std::unique_ptr<Backend> {
    return std::make_unique<CpuBackend<A>>(std::move(tables));
  });
}

}  // namespace v2xauth::crypto

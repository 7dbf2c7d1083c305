#include "crypto/cpu_backend.hpp"

#include <atomic>
#include <utility>

#include "base/memory/page_buffer.hpp"
#include "crypto/cpu_keyed_verifier.hpp"
#include "crypto/curve_facts.hpp"
#include "crypto/ec/engine.hpp"
#include "crypto/table_directory.hpp"

namespace v2xauth::crypto {
namespace {

using Size = TableDirectory::Size;
using Slot = TableDirectory::Slot;

constexpr size_t block_bytes = size_t{256} << 10;
constexpr size_t cell_bytes = block_bytes / TableDirectory::cells_per_block;
/// When the daemon starts, all signers are new at once, and waiting to see which of them come back would
/// double their checks without a table. So many get one straight away, which at worst wastes 30 ms.
constexpr size_t head_starts = 512;

/// The widest window whose table fits its slot. Wider ones would lose more to cache misses than they save.
constexpr ec::TableShape signer_shape(Curve curve, Size size) {
  if (has_384_bits(curve)) return {6, 384};
  return {size == Size::large ? 8U : 4U, 256};
}
static_assert(signer_shape(Curve::nist_p256, Size::small).rows() ==
              2 * signer_shape(Curve::nist_p256, Size::large).rows());
static_assert(signer_shape(Curve::nist_p256, Size::small).bytes() <= cell_bytes &&
              signer_shape(Curve::nist_p256, Size::large).bytes() <= block_bytes &&
              signer_shape(Curve::nist_p384, Size::large).bytes() <= block_bytes);

/// Nearly all messages are on P-256, so where memory is short, the other curves get less than 1 MiB each.
constexpr ec::TableShape small_generator_shape(Curve curve) {
  if (has_384_bits(curve)) return {8, 384};
  return {curve == Curve::nist_p256 ? 12U : 10U, 256};
}

/// Each larger table (3, 10, 32 MiB) is about 5% faster. The daemon does with one size less than a file, as
/// it needs that memory for its queues. Windows are even, since a table is built from one with half the
/// window.
ec::TableShape generator_shape(Curve curve, const CpuOptions& options) {
  if (options.table_bytes < size_t{64} << 20) return small_generator_shape(curve);
  if (has_384_bits(curve)) return {10, 384};
  return {(curve == Curve::nist_p256 ? 16U : 14U) - (options.has_deadlines ? 2 : 0), 256};
}

}  // namespace

class CpuTables {
 public:
  explicit CpuTables(const CpuOptions& options)
      : options_(options),
        signers_(options.table_bytes, has_huge_pages()),
        directory_(options.table_bytes / block_bytes, true, options.has_deadlines ? head_starts : 0) {
    if (!options.has_deadlines) return;
    for (const Curve curve : all_curves) generator(curve);
  }

  void touch() { std::ranges::fill(signers_.as<uint8_t>(), 0); }

  /// The generator's table is built on first use, or at start-up if messages have deadlines.
  const ec::Table& generator(Curve curve) {
    Generator& generator = generators_.at(index_of(curve));
    std::call_once(generator.built, [&] {
      build_generator(curve, starts_small() ? small_generator_shape(curve) : generator_shape(curve, options_),
                      has_huge_pages());
    });
    return *generator.table.load(std::memory_order_acquire);
  }

  ec::Table signer(Slot slot, Curve curve) const {
    if (slot.size == Size::none) return {};
    return {&signers_.as<uint8_t>()[slot.cell * cell_bytes], signer_shape(curve, slot.size)};
  }

  /// Counts signatures on a curve whose generator has its table. Other threads go on with the small table
  /// while this one builds the larger.
  void count(Curve curve, size_t signatures) {
    if (!starts_small()) return;
    Generator& generator = generators_.at(index_of(curve));
    const uint64_t before = generator.signatures.fetch_add(signatures, std::memory_order_relaxed);
    if (before >= options_.signatures_before_growing ||
        before + signatures < options_.signatures_before_growing)
      return;
    if (options_.huge_pages) signers_.use_huge_pages();
    const ec::TableShape shape = generator_shape(curve, options_);
    if (shape.window > small_generator_shape(curve).window)
      build_generator(curve, shape, options_.huge_pages);
  }

  TableDirectory& directory() { return directory_; }
  const CpuOptions& options() const { return options_; }

 private:
  struct OwnedTable {
    OwnedTable(ec::TableShape shape, size_t rows, bool huge_pages)
        : memory(rows * shape.row_bytes(), huge_pages), table{memory.as<uint8_t>().data(), shape} {}

    PageBuffer memory;
    ec::Table table;
  };

  struct Generator {
    std::once_flag built;
    /// A table that has been replaced is kept, since a batch may still be reading it.
    std::deque<OwnedTable> tables;
    std::atomic<const ec::Table*> table = nullptr;
    std::atomic<uint64_t> signatures = 0;
  };

  bool starts_small() const { return options_.signatures_before_growing > 0; }
  bool has_huge_pages() const { return options_.huge_pages && !starts_small(); }

  void build_generator(Curve curve, ec::TableShape shape, bool huge_pages) {
    Generator& generator = generators_.at(index_of(curve));
    const ec::Table& table = generator.tables.emplace_back(shape, shape.rows(), huge_pages).table;
    const size_t narrow_rows = 2 * shape.rows();
    const OwnedTable narrow({shape.window / 2, shape.bits}, narrow_rows, false);
    const auto engine = ec::make_engine(curve, options_.instructions);
    engine->build_rows(generator_key(curve), narrow.table, 0, narrow_rows);
    engine->widen_rows(narrow.table, table, 0, shape.rows());
    generator.table.store(&table, std::memory_order_release);
  }

  CpuOptions options_;
  std::array<Generator, all_curves.size()> generators_;
  PageBuffer signers_;
  TableDirectory directory_;
};

namespace {

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(std::shared_ptr<CpuTables> tables)
      : tables_(std::move(tables)), keyed_(tables_->options().instructions) {}

  std::string_view name() const override { return "cpu"; }
  std::string description() const override { return std::string(name_of(tables_->options().instructions)); }
  size_t best_batch() const override { return 256; }
  KeyedVerifier* keyed() override { return &keyed_; }

  void verify(std::span<const EcdsaJob> jobs, std::span<Verdict> verdicts) override {
    TableDirectory& directory = tables_->directory();
    slots_.resize(jobs.size());
    directory.acquire(jobs, slots_);
    // An implicit key without a table uses its issuer's, and each good signature helps the issuer to earn
    // one.
    issuer_jobs_.clear();
    for (size_t i = 0; i < jobs.size(); ++i) {
      if (needs_issuer(jobs[i], slots_[i]))
        issuer_jobs_.push_back({.key = issuer_of(jobs[i].key), .has_trusted_key = jobs[i].has_trusted_key});
    }
    issuer_slots_.resize(issuer_jobs_.size());
    if (!issuer_jobs_.empty()) directory.acquire(issuer_jobs_, issuer_slots_);

    auto next_issuer = issuer_slots_.begin();
    for (size_t i = 0; i < jobs.size(); ++i) {
      const Curve curve = jobs[i].key.curve;
      const Slot issuer = needs_issuer(jobs[i], slots_[i]) ? *next_issuer++ : Slot();
      tasks_.at(index_of(curve))
          .at(static_cast<size_t>(slots_[i].size) + sizes * static_cast<size_t>(issuer.size))
          .push_back(
              {&jobs[i], tables_->signer(slots_[i], curve), &verdicts[i], tables_->signer(issuer, curve)});
    }
    for (const Curve curve : all_curves) {
      for (std::vector<ec::Task>& alike : tasks_.at(index_of(curve))) {
        if (alike.empty()) continue;
        engine_for(curve).verify(alike, tables_->generator(curve));
        tables_->count(curve, alike.size());
        alike.clear();
      }
    }

    directory.release(jobs, slots_, verdicts);
    if (issuer_jobs_.empty()) return;
    issuer_verdicts_.clear();
    for (size_t i = 0; i < jobs.size(); ++i) {
      if (needs_issuer(jobs[i], slots_[i])) issuer_verdicts_.push_back(verdicts[i]);
    }
    directory.release(issuer_jobs_, issuer_slots_, issuer_verdicts_);
  }

  /// If messages have deadlines, tables are built in steps of a few tenths of a millisecond, so that batches
  /// can run between.
  Maintenance maintain() override {
    if (!building_ && build_side_by_side()) return Maintenance::pressing;
    if (!building_) return Maintenance::none;
    const bool grows = building_->replaced.size != Size::none;
    const Curve curve = building_->key.curve;
    const ec::Table table = tables_->signer(building_->slot, curve);
    ec::Engine& engine = engine_for(curve);
    const size_t steps = !tables_->options().has_deadlines ? 1
                         : has_384_bits(curve)             ? 16
                         : engine.tables_at_once() > 1     ? 1
                                                           : 4;
    const size_t rows = std::min(table.shape.rows() / steps, table.shape.rows() - rows_built_);
    if (grows) {
      engine.widen_rows(tables_->signer(building_->replaced, curve), table, rows_built_, rows);
    } else {
      engine.build_rows(building_->key, table, rows_built_, rows);
    }
    rows_built_ = (rows_built_ + rows) % table.shape.rows();
    if (rows_built_ == 0) {
      tables_->directory().publish(*building_);
      building_.reset();
    }
    return grows ? Maintenance::could_wait : Maintenance::pressing;
  }

 private:
  static constexpr size_t sizes = 3;

  static bool needs_issuer(const EcdsaJob& job, Slot slot) {
    return slot.size == Size::none && job.key.is_implicit;
  }

  /// Most sites hear one or two curves, and an engine has some hundred kilobytes of working memory.
  ec::Engine& engine_for(Curve curve) {
    std::unique_ptr<ec::Engine>& engine = engines_.at(index_of(curve));
    if (!engine) engine = ec::make_engine(curve, tables_->options().instructions);
    return *engine;
  }

  /// Builds the next small tables that suit the lanes, and returns whether there were any. The first
  /// assignment of another kind is left in `building_`.
  bool build_side_by_side() {
    // Finding that there is no place for a key takes long, and thousands can ask at once.
    const size_t most_refusals = tables_->options().has_deadlines ? 8 : SIZE_MAX;
    std::vector<TableDirectory::Assignment> assignments;
    while ((building_ = tables_->directory().next_to_build(most_refusals))) {
      const size_t at_once = engine_for(building_->key.curve).tables_at_once();
      if (at_once == 1 || building_->slot.size != Size::small) break;
      assignments.push_back(*std::exchange(building_, std::nullopt));
      if (assignments.size() >= at_once) break;
    }
    if (assignments.empty()) return false;

    std::vector<EcdsaJob> keys(assignments.size());
    for (const Curve curve : all_curves) {
      std::vector<ec::Task> tasks;
      for (size_t i = 0; i < assignments.size(); ++i) {
        if (assignments[i].key.curve != curve) continue;
        keys[i].key = assignments[i].key;
        tasks.push_back({&keys[i], tables_->signer(assignments[i].slot, curve), nullptr});
      }
      if (!tasks.empty()) engine_for(curve).build_tables(tasks);
    }
    for (const TableDirectory::Assignment& built : assignments) tables_->directory().publish(built);
    return true;
  }

  std::shared_ptr<CpuTables> tables_;
  CpuKeyedVerifier keyed_;
  std::array<std::unique_ptr<ec::Engine>, all_curves.size()> engines_;
  std::vector<Slot> slots_;
  std::vector<EcdsaJob> issuer_jobs_;
  std::vector<Slot> issuer_slots_;
  std::vector<Verdict> issuer_verdicts_;
  /// By curve, and then by the sizes of the key's table and of its issuer's.
  std::array<std::array<std::vector<ec::Task>, sizes * sizes>, all_curves.size()> tasks_;
  std::optional<TableDirectory::Assignment> building_;
  size_t rows_built_ = 0;
};

}  // namespace

std::shared_ptr<CpuTables> make_cpu_tables(const CpuOptions& options) {
  return std::make_shared<CpuTables>(options);
}

void touch_memory_of(CpuTables& tables) { tables.touch(); }

std::unique_ptr<Backend> make_cpu_backend(std::shared_ptr<CpuTables> tables) {
  return std::make_unique<CpuBackend>(std::move(tables));
}

}  // namespace v2xauth::crypto

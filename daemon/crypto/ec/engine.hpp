#pragma once

#include <memory>
#include <span>

#include "crypto/ec/table_shape.hpp"
#include "crypto/job.hpp"
#include "crypto/processor.hpp"

namespace v2xauth::crypto::ec {

/// A job with its key's precomputed table, if there is one.
struct Task {
  const EcdsaJob* job;
  Table key_table;
  Verdict* verdict;
  /// For an implicit key without a table, that of its issuer, if there is one.
  Table issuer_table{};
};

/// The arithmetic of one curve with one set of instructions, for one thread.
class Engine : public Interface {
 public:
  /// Either no task has a table, or all have tables of one shape. The same goes for their issuers.
  virtual void verify(std::span<const Task> tasks, const Table& generator) = 0;
  /// Writes some rows of a table whose earlier rows are written. Throws if the key is invalid.
  virtual void build_rows(const PublicKey& key, const Table& table, size_t first_row, size_t rows) = 0;
  /// Writes the whole tables of the tasks' keys, which must be valid. The tables have one shape, and there
  /// are at most tables_at_once() of them. The tasks' verdicts are not used.
  virtual void build_tables(std::span<const Task> tasks) {
    for (const Task& task : tasks) build_rows(task.job->key, task.key_table, 0, task.key_table.shape.rows());
  }
  /// Above 1 if build_tables() is much quicker for several keys than for one after another.
  virtual size_t tables_at_once() const { return 1; }
  /// Like build_rows(), in half the time, from a table with half the window and twice the rows.
  virtual void widen_rows(const Table& narrow, const Table& table, size_t first_row, size_t rows) = 0;
};

std::unique_ptr<Engine> make_portable_engine(Curve curve);
#if defined(__x86_64__)
/// For processors with BMI2 and ADX.
std::unique_ptr<Engine> make_mulx_engine(Curve curve);
/// For processors that also have AVX2, or AVX-512 with IFMA.
std::unique_ptr<Engine> make_avx2_engine(Curve curve);
std::unique_ptr<Engine> make_ifma_engine(Curve curve);
#elif defined(__aarch64__)
std::unique_ptr<Engine> make_aarch64_engine(Curve curve);
std::unique_ptr<Engine> make_neon_engine(Curve curve);
#endif

inline std::unique_ptr<Engine> make_engine(Curve curve, Instructions instructions) {
  if (instructions == Instructions::portable) return make_portable_engine(curve);
#if defined(__x86_64__)
  if (instructions == Instructions::ifma) return make_ifma_engine(curve);
  if (instructions == Instructions::avx2) return make_avx2_engine(curve);
  return make_mulx_engine(curve);
#elif defined(__aarch64__)
  return instructions == Instructions::neon ? make_neon_engine(curve) : make_aarch64_engine(curve);
#else
  return make_portable_engine(curve);
#endif
}

}  // namespace v2xauth::crypto::ec

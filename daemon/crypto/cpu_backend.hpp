#pragma once

#include <memory>

#include "crypto/backend.hpp"
#include "crypto/processor.hpp"

namespace v2xauth::crypto {

/// The processor's fastest instructions for curves. NEON beats the scalar multiplier on some Arm cores and
/// not on others, so there the first call times both, which takes a few milliseconds.
Instructions fastest_instructions();

struct CpuOptions {
  /// Memory for the precomputed tables of all signers together. 0 turns the tables off.
  size_t table_bytes = size_t{112} << 20;
  bool huge_pages = true;
  /// Until a curve has had this many signatures, its generator has the smallest table, and no huge pages are
  /// asked for. A larger table and huge pages each make a check some percent faster, but take longer to set
  /// up than a short file takes to check. In a virtual machine, the first touch of a huge page can cost as
  /// much as a thousand checks.
  uint64_t signatures_before_growing = 0;
  /// If set, the generators' tables are built at start-up, and signers' tables in short steps.
  bool has_deadlines = false;
  /// The instruction set to use, which the processor must support.
  Instructions instructions = fastest_instructions();
};

/// The precomputed tables that all threads of the CPU back end share. Making them takes up to 0.3 s.
///
/// The daemon builds signers' tables in steps of a few tenths of a millisecond, when no job is waiting. Under
/// a backlog, building gets half of the time at most, and replacing small tables by large ones a quarter.
/// Under pressure for room, large tables shrink so that every lasting signer has a small one.
class CpuTables;
std::shared_ptr<CpuTables> make_cpu_tables(const CpuOptions& options);
/// Touches the memory for signers' tables, since one page fault can take 30 ms in a virtual machine. This
/// must come before the first job.
void touch_memory_of(CpuTables& tables);

/// Each thread needs its own back end.
std::unique_ptr<Backend> make_cpu_backend(std::shared_ptr<CpuTables> tables);

}  // namespace v2xauth::crypto

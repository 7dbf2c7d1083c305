#pragma once

#include <memory>

#include "crypto/backend.hpp"
#include "crypto/processor.hpp"

namespace v2xauth::crypto {

struct CpuOptions {
  /// For all signers' tables together. 0 turns them off.
  size_t table_bytes = size_t{112} << 20;
  bool huge_pages = true;
  /// All memory is then brought in at the start, since in a virtual machine one page fault can take 30 ms,
  /// and tables are built in short steps.
  bool has_deadlines = false;
  /// The processor must have them.
  Instructions instructions = this_processor().instructions.back();
};

/// The tables of the tuned back end, which all its threads share. Making them takes up to 0.3 s.
class CpuTables;
std::shared_ptr<CpuTables> make_cpu_tables(const CpuOptions& options);

/// One for each thread.
std::unique_ptr<Backend> make_cpu_backend(std::shared_ptr<CpuTables> tables);

}  // namespace v2xauth::crypto

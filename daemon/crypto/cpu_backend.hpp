#pragma once

#include <memory>

#include "crypto/backend.hpp"
#include "crypto/processor.hpp"

namespace v2xauth::crypto {

struct CpuOptions {
  /// For all signers' tables together. 0 turns them off.
  size_t table_bytes = size_t{112} << 20;
  bool huge_pages = true;
  /// Signers' tables are first written between batches, and in a virtual machine the fault that brings in a
  /// huge page can take 30 ms. So where messages have deadlines, only the table for G gets huge pages.
  bool has_deadlines = false;
  /// The processor must have them.
  Instructions instructions = this_processor().instructions.back();
};

/// The tables of the tuned back end, which all its threads share. Making them takes up to 0.1 s.
class CpuTables;
std::shared_ptr<CpuTables> make_cpu_tables(const CpuOptions& options);

/// One for each thread.
std::unique_ptr<Backend> make_cpu_backend(std::shared_ptr<CpuTables> tables);

}  // namespace v2xauth::crypto

#pragma once

#include "pipeline/duplicates/duplicate_memory.hpp"

/// How the duplicate memories outlast the process.
namespace v2xauth::pipeline {

struct KeptTrace {
  /// Which of the memories it is from.
  uint8_t memory;
  DuplicateMemory::Trace trace;
};

/// What earlier runs have delivered, and where that is not known.
struct PastRuns {
  uint64_t seed = 0;
  std::vector<KeptTrace> traces;
  /// The traces of messages that went stale within these times are gone. That matters if the clock steps
  /// back.
  std::vector<std::pair<WallTime, WallTime>> dropped;
  /// Traces from before this moment may be lost. It is on the monotonic clock, because the wall clock is
  /// often wrong for a while after a power cut.
  std::optional<SteadyTime> lost_before;
  /// Messages that were generated up to this time were filed by other freshness windows, and may not be
  /// found.
  std::optional<WallTime> refiled_until;
};

/// Is told of each trace before its message is delivered.
class TraceKeeper {
 public:
  TraceKeeper() = default;
  TraceKeeper(const TraceKeeper&) = delete;
  TraceKeeper& operator=(const TraceKeeper&) = delete;
  virtual ~TraceKeeper() = default;

  /// A trace whose span ends before `stale_before` is no longer needed.
  virtual void keep(const KeptTrace& kept, WallTime generated, WallTime stale_before) = 0;
};

}  // namespace v2xauth::pipeline

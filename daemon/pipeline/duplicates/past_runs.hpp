#pragma once

#include <functional>

#include "pipeline/duplicates/duplicate_memory.hpp"

/// A saved entry or bar, by which the duplicate memories survive a restart.
namespace v2xauth::pipeline {

struct KeptTrace {
  /// The LastChecks::Memory that the trace belongs to.
  uint8_t memory;
  DuplicateMemory::Trace trace;
  /// The Packet::share of an entry. A bar holds in every partition.
  uint8_t share = 0;
};

/// The messages that earlier runs delivered, and the periods for which that record is incomplete.
struct PastRuns {
  using Visit = std::function<void(const KeptTrace&)>;

  uint64_t seed = 0;
  /// A list of the traces would take three times the memory of their saved form.
  std::function<void(const Visit&)> for_each_trace;
  /// Ranges of `fresh_until` whose traces were deleted. They matter if the clock steps back.
  std::vector<std::pair<WallTime, WallTime>> dropped;
  /// Traces from before this moment may be lost. The clock is monotonic, because the wall clock is often
  /// wrong for a while after a power cut.
  std::optional<SteadyTime> lost_before;
  /// Messages generated up to this time were stored under other freshness windows, so look-ups may miss them.
  std::optional<WallTime> other_windows_until;
};

/// Saves each trace before its message is delivered.
class TraceKeeper : public Interface {
 public:
  /// A trace whose span ends before `stale_before` is no longer needed.
  virtual void keep(const KeptTrace& kept, WallTime generated, WallTime stale_before) = 0;
};

}  // namespace v2xauth::pipeline

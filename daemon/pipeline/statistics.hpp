#pragma once

#include <map>
#include <vector>

#include "base/outcome.hpp"
#include "base/time.hpp"

namespace v2xauth::pipeline {

/// Sixteen buckets for each doubling of the time, so that a quantile is at most 1/16 too high.
class LatencyHistogram {
 public:
  void add(Microseconds latency);
  uint64_t count() const { return count_; }
  Microseconds max() const { return max_; }
  /// A time that at least `fraction` of the samples did not exceed.
  Microseconds quantile(double fraction) const;

 private:
  std::array<uint64_t, 512> buckets_{};
  uint64_t count_ = 0;
  Microseconds max_{};
};

/// Invariant: received = the sum of outcomes + in_flight.
struct Counters {
  uint64_t received = 0;
  uint64_t in_flight = 0;
  uint64_t kernel_drops = 0;
  std::array<uint64_t, outcome_count> outcomes{};
  LatencyHistogram latency;

  uint64_t operator[](Outcome outcome) const { return outcomes.at(index_of(outcome)); }

  /// Frames that asked to be verified, those that the kernel dropped included.
  uint64_t offered() const;
  /// Both are absent while nothing has been offered.
  std::optional<double> verification_ratio() const;
  std::optional<double> in_time_ratio() const;
};

struct BackendCounters {
  std::string description;
  uint64_t jobs = 0;
  uint64_t batches = 0;
  /// Why the back end was set aside; empty while it is in use.
  std::string failure;
};

template <class Value>
using ByName = std::map<std::string, Value, std::less<>>;

struct Statistics {
  Counters total;
  /// A frame that is too damaged or foreign to have a scheme counts only in the total and its source.
  ByName<Counters> schemes;
  ByName<Counters> sources;
  ByName<BackendCounters> backends;
  /// As on the records.
  std::string clock_label;
};

}  // namespace v2xauth::pipeline

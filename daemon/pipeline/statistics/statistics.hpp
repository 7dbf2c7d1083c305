#pragma once

#include <algorithm>
#include <map>

#include "base/outcome.hpp"
#include "base/time.hpp"

namespace v2xauth::pipeline {

/// Sixteen buckets for each doubling of the time, so that a quantile is at most 1/16 too high.
class LatencyHistogram {
 public:
  void add(Microseconds latency);
  /// Asks for the memory that add() will need.
  void expect(Microseconds latency) const;
  uint64_t count() const { return count_; }
  Microseconds max() const { return max_; }
  /// A time that at least `fraction` of the samples did not exceed.
  Microseconds quantile(double fraction) const;
  /// The samples that an earlier copy lacks. Their maximum is as exact as a quantile.
  LatencyHistogram since(const LatencyHistogram& earlier) const;

 private:
  uint64_t count_ = 0;
  Microseconds max_{};
  std::array<uint64_t, 512> buckets_{};
};

/// Exact counts of the values up to each bound, and of those above them all.
template <const auto& Bounds>
struct Buckets {
  std::array<uint64_t, Bounds.size() + 1> counts{};
  uint64_t sum = 0;

  void add(uint64_t value) {
    ++counts[std::ranges::lower_bound(Bounds, value) - Bounds.begin()];
    sum += value;
  }
  Buckets& operator+=(const Buckets& other) {
    for (size_t i = 0; i < counts.size(); ++i) counts[i] += other.counts[i];
    sum += other.sum;
    return *this;
  }
};

inline constexpr auto batch_bounds = std::to_array<uint64_t>({1, 2, 4, 8, 16, 32, 64, 256, 1024, 4096});
using BatchSizes = Buckets<batch_bounds>;
inline constexpr auto latency_bounds_us =
    std::to_array<uint64_t>({100, 250, 500, 1000, 2500, 5000, 10'000, 25'000, 50'000, 100'000});

using Outcomes = std::array<uint64_t, outcome_count>;

/// Invariant: received = the sum of outcomes + in_flight.
struct Counters {
  uint64_t received = 0;
  uint64_t in_flight = 0;
  uint64_t kernel_drops = 0;
  Outcomes outcomes{};
  LatencyHistogram latency;

  void count_in() {
    ++received;
    ++in_flight;
  }
  uint64_t operator[](Outcome outcome) const { return outcomes.at(index_of(outcome)); }

  /// Frames that needed verification, including those that the kernel dropped. Duplicates are left out, since
  /// healthy units that overlap, and standing messages, make many.
  uint64_t offered() const;
  /// Offered frames that were dropped, shed or expired.
  uint64_t lost() const { return kernel_drops + (*this)[Outcome::overload] + (*this)[Outcome::expired]; }
  /// Both ratios are absent while nothing has been offered.
  std::optional<double> verification_ratio() const;
  std::optional<double> in_time_ratio() const;

  /// What was settled or dropped since an earlier copy. A frame counts as received when it is settled.
  Counters since(const Counters& earlier) const;
};

/// The same as Counters::offered() and Counters::verification_ratio(), where there are only outcomes.
uint64_t offered_in(const Outcomes& outcomes);
std::optional<double> verification_ratio_of(const Outcomes& outcomes);

/// Counts duplicates as verified, so that a unit does not look bad for being the second to pass messages on.
std::optional<double> good_share_of(const Outcomes& outcomes);

struct BackendCounters {
  std::string description;
  uint64_t jobs = 0;
  uint64_t batches = 0;
  BatchSizes batch_sizes;
  /// Why the back end was disabled; empty while it is in use.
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
  Buckets<latency_bounds_us> latencies;
  /// The same label as on the records.
  std::string clock_label;
};

}  // namespace v2xauth::pipeline

#pragma once

#include <map>

#include "pipeline/statistics/statistics.hpp"
#include "scheme/record.hpp"

namespace v2xauth::cli {

/// How far the record's generation time is ahead of its capture time, if it has both.
inline std::optional<Microseconds> lead_of(const scheme::Record& record) {
  if (!record.generated || !record.received) return std::nullopt;
  return *record.generated - *record.received;
}

/// Gathers the two charts of a report in bounded memory, and draws them as SVG.
class ReportCharts {
 public:
  using Outcomes = pipeline::Outcomes;

  void add(const scheme::Record& record);
  /// For counts in place of records.
  void add_minute(WallTime minute, Outcome outcome, uint64_t frames);

  /// The chart, with a sentence that says what one bar covers.
  std::string outcomes_over_time() const;
  /// Empty if no frame has both a generation and a capture time.
  std::string clock_offsets() const;

 private:
  void count(Outcome outcome, uint64_t frames);
  void widen_bars();

  /// Whether the bars are by time or by frame number. The first frame decides.
  bool is_by_time_ = false;
  int64_t last_position_ = 0;
  /// In microseconds or frames. Each width is a multiple of those before, so bars can be merged exactly.
  int64_t bar_width_ = 1;
  std::map<int64_t, Outcomes> bars_;
  std::map<size_t, Outcomes> by_lead_;
};

std::string_view colour_of(Outcome outcome);
/// As "+1.5 s" or "-20 ms".
std::string signed_duration(Microseconds duration);

}  // namespace v2xauth::cli

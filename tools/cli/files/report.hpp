#pragma once

#include <map>

#include "pipeline/statistics/statistics.hpp"
#include "scheme/record.hpp"
#include "tools/cli/files/run_summary.hpp"

namespace v2xauth::cli {

/// Gathers the two charts of a report in bounded memory, and draws them as SVG.
class ReportCharts {
 public:
  using Outcomes = std::array<uint64_t, outcome_count>;

  void add(const scheme::Record& record);

  /// The chart, with a sentence that says what one bar covers.
  std::string outcomes_over_time() const;
  /// Empty if no frame has both a generation and a capture time.
  std::string clock_offsets() const;

 private:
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

struct ReportFacts {
  std::string file;
  const pipeline::Statistics& statistics;
  const RunSummary& summary;
  const ReportCharts& charts;
  /// Why the file ended early, if it did.
  std::optional<std::string> broken_off;
};

/// One HTML page, which has no script and loads nothing.
std::string report_page(const ReportFacts& facts);

}  // namespace v2xauth::cli

#pragma once

#include "tools/cli/files/run_summary.hpp"
#include "tools/cli/report/charts.hpp"

namespace v2xauth::cli {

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

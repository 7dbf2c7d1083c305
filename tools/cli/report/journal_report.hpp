#pragma once

#include <deque>

#include "tools/cli/report/page.hpp"
#include "v2xauth.pb.h"

namespace v2xauth::cli {

/// Throws Error for an outcome that this release does not know.
Outcome outcome_of(const v1::JournalRow& row);

/// Sums up a period of the journal in bounded memory.
class JournalReport {
 public:
  /// The counts must come before the events.
  void add(const v1::JournalPage& page);
  std::string html() const;

 private:
  void add_row(const v1::JournalRow& row);
  Part& unit_of(const std::string& sender, const std::string& name);

  pipeline::Outcomes total_{};
  std::optional<std::pair<WallTime, WallTime>> period_;
  ReportCharts charts_;
  std::map<std::string, Part> units_;
  std::map<std::optional<uint64_t>, Part> services_;
  /// For each outcome, the row with the most frames.
  std::map<Outcome, v1::JournalRow> samples_;
  /// The latest.
  std::deque<v1::JournalEvent> events_;
  uint64_t earlier_events_ = 0;
};

}  // namespace v2xauth::cli

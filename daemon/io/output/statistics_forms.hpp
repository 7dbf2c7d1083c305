#pragma once

#include <map>
#include <string>

#include "base/time.hpp"
#include "v2xauth.pb.h"

/// Formats the statistics as JSON, Prometheus metrics and text.
namespace v2xauth::io {

inline uint64_t count_of(const v1::Counters& counters, std::string_view outcome) {
  const auto found = counters.outcomes().find(std::string(outcome));
  return found != counters.outcomes().end() ? found->second : 0;
}

inline double share_of_jobs(const v1::Backend& backend, const v1::Statistics& statistics) {
  uint64_t all = 0;
  for (const auto& entry : statistics.backends()) all += entry.second.jobs();
  return all > 0 ? static_cast<double>(backend.jobs()) / static_cast<double>(all) : 0;
}

/// Returns a sorted copy, because protobuf's maps have no order.
template <class Value>
std::map<std::string, Value> by_name(const google::protobuf::Map<std::string, Value>& map) {
  return {map.begin(), map.end()};
}

/// Returns the statistics as one line of JSON.
std::string statistics_json(const v1::Statistics& statistics);

/// A daemon's statistics in the text format of Prometheus. The names and labels are public.
std::string metrics_text(const v1::Statistics& statistics);

/// The last second, the last minute and the total, side by side.
std::string periods_table(const v1::Statistics& statistics);
/// A line for each input, scheme, PSID, back end and output, and for trust.
std::string parts_table(const v1::Statistics& statistics, WallTime now);
/// The senders, the worst first, in as many columns as fit. A line of advice follows for each that has
/// trouble.
std::string senders_table(const v1::Statistics& statistics, WallTime now, size_t width);
/// Returns text such as "1000 frames: 990 verified, 10 bad_signature".
std::string outcome_tally(const v1::Counters& counters);
/// Sums up the last minute in one line, for `systemctl status`.
std::string status_line(const v1::Counters& minute);

/// Formats the duration in one unit, such as "3 min" or "12 days".
std::string rough_duration(Microseconds duration);

}  // namespace v2xauth::io

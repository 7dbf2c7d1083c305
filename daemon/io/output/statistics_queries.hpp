#pragma once

#include <map>
#include <string>

#include "v2xauth.pb.h"

/// Reads figures out of the statistics, for all the forms that they are shown in.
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

/// Protobuf's maps have no order.
template <class Value>
std::map<std::string, Value> by_name(const google::protobuf::Map<std::string, Value>& map) {
  return {map.begin(), map.end()};
}

}  // namespace v2xauth::io

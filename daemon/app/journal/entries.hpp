#pragma once

#include <vector>

#include "base/bytes.hpp"
#include "base/time.hpp"

namespace v2xauth::app {

/// What the journal counts by.
struct Series {
  static constexpr int64_t no_psid = -1;

  std::string sender;
  int64_t psid = no_psid;
  /// The protocol's number, which is also what the file holds.
  int64_t outcome = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the 0 in the generated comparison for a pointer.
  auto operator<=>(const Series&) const = default;
};

/// What goes into the journal's file at one time.
struct JournalEntries {
  struct Count {
    Series series;
    std::string sender_name;
    std::string reason;
    uint64_t frames = 0;
  };
  struct Event {
    WallTime time;
    std::string kind;
    std::string sender;
    std::string sender_name;
    std::string text;
  };
  struct Frame {
    WallTime time;
    Series series;
    uint16_t link_type;
    Bytes bytes;
    std::string verdict;
  };

  /// That of the counts.
  std::chrono::sys_time<std::chrono::minutes> minute;
  std::vector<Count> counts;
  std::vector<Event> events;
  std::vector<Frame> frames;
};

}  // namespace v2xauth::app

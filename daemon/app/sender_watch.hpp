#pragma once

#include <deque>
#include <unordered_map>

#include "app/journal/journal.hpp"

namespace v2xauth::app {

/// Names the senders that fall silent, strip signatures, have a wrong clock or are mostly refused.
class SenderWatch {
 public:
  SenderWatch(pipeline::Senders& senders, Journal& journal) : senders_(senders), journal_(journal) {}

  /// Logs what has changed, and returns when something can next change without a frame arriving.
  SteadyTime review(SteadyTime now, Microseconds silent_after);
  /// Call review() first.
  void add_to(v1::Statistics& statistics, SteadyTime now) const;

 private:
  struct Mark {
    SteadyTime time;
    pipeline::Outcomes outcomes;
  };
  struct Watched {
    /// Earlier totals, the oldest first.
    std::deque<Mark> marks;
    /// The frames that were not `ignored`, and when their number last rose.
    uint64_t heard = 0;
    SteadyTime last_heard;
    std::optional<pipeline::Diagnosis> diagnosis;

    /// Returns the time and the outcomes since the last mark that is at least `length` old.
    Mark recent(const pipeline::Sender& sender, SteadyTime now, std::chrono::seconds length) const;
  };

  void announce(const pipeline::Sender& sender, const std::optional<pipeline::Diagnosis>& diagnosis,
                SteadyTime now);

  pipeline::Senders& senders_;
  Journal& journal_;
  /// Keyed by Sender::number.
  std::unordered_map<uint32_t, Watched> watched_;
  SteadyTime last_review_ = steady_now();
  SteadyTime minute_of_announcements_;
  size_t announcements_ = 0;
};

}  // namespace v2xauth::app

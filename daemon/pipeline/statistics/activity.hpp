#pragma once

#include "scheme/record.hpp"

namespace v2xauth::pipeline {

/// When an input or a sender was last heard, and what its messages say of the clocks behind it.
class Activity {
 public:
  void note(const scheme::Record& record);

  /// How far the senders' clocks are ahead, as a median of the latest momentary messages. Stale and future
  /// messages count too, though their signatures may not be checked.
  std::optional<Microseconds> clock_skew() const;
  /// The same, if it is beyond doubt that a clock is wrong. A few stale messages can be replays, and up to
  /// half can be a neighbour's.
  std::optional<Microseconds> wrong_clock() const;

  /// When the last frame that was not `ignored` arrived.
  std::optional<WallTime> last_heard;
  std::optional<WallTime> last_verified;

 private:
  struct Ages {
    size_t count = 0;
    std::optional<WallTime> latest;
    std::array<float, 63> seconds{};

    /// The skew that this share of the messages are not below.
    Microseconds quantile(double share) const;
  };

  /// The kinds with enough recent messages to tell.
  std::vector<const Ages*> telling_ages() const;

  /// A roadside unit's own messages are few among the vehicles', so its clock would not show in one median.
  Ages of_vehicles_;
  Ages of_the_roadside_;
};

}  // namespace v2xauth::pipeline

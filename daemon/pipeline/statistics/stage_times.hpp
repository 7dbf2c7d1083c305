#pragma once

#include "base/handle.hpp"
#include "base/time.hpp"

namespace v2xauth::pipeline {

/// The time that the stages have taken, in elapsed time.
struct StageTimes {
  using Duration = SteadyTime::duration;

  // Several threads can share these.
  Duration read{};
  Duration admit{};
  /// Only the owner's turns at this are counted.
  Duration verify{};
  Duration settle{};
  // Only the pipeline's own thread does these.
  Duration enqueue{};
  Duration deliver{};
  /// Any thread does this, but only one at a time.
  Duration schedule{};
};

/// Adds the length of its life to a total.
class StageTimer : Pinned {
 public:
  explicit StageTimer(StageTimes::Duration& total) : total_(total) {}
  ~StageTimer() { total_ += steady_now() - start_; }

 private:
  StageTimes::Duration& total_;
  SteadyTime start_ = steady_now();
};

}  // namespace v2xauth::pipeline

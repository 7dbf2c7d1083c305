#pragma once

#include "base/time.hpp"
#include "crypto/job_kind.hpp"

namespace v2xauth::pipeline {

using Duration = SteadyTime::duration;
/// Jobs are numbered in order of arrival.
using JobNumber = uint64_t;

using crypto::job_kinds;
using crypto::JobKind;

template <class Value>
using ByKind = std::array<Value, job_kinds>;

/// A packet's priority class. It rests on what the packet claims, none of which is verified yet.
enum class Rank : uint8_t { urgent, urgent_unproven, proven, unproven, demoted };
constexpr size_t rank_count = 5;

/// What the scheduler needs to decide when and where a job runs.
struct WaitingJob {
  JobNumber number = 0;
  SteadyTime deadline = SteadyTime::max();
  SteadyTime queued;
  uint16_t source = 0;
  Rank rank = Rank::proven;
  JobKind kind = 0;
  /// If false, anyone could have created the key, so a valid signature earns the flow no credit.
  bool has_trusted_key = true;
  /// The job may run only once the one before it has turned out valid.
  bool is_held = false;
  /// The Frame::host of its sender.
  uint32_t host = 0;
};

}  // namespace v2xauth::pipeline

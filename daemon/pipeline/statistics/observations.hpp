#pragma once

#include "pipeline/pipeline.hpp"
#include "pipeline/statistics/activity.hpp"

namespace v2xauth::pipeline {

/// What the records show beyond the pipeline's own counters: outcomes by PSID, and how each source is doing.
class Observations final : public Sink {
 public:
  void consume(const scheme::Record& record, SteadyTime deadline) override;

  /// Anyone can claim any PSID. So a PSID gets its own counters only if it is well known, or from its first
  /// verified message on while there is room. All others are counted under nullopt.
  const std::map<std::optional<uint64_t>, Outcomes>& by_psid() const { return by_psid_; }
  const ByName<Activity>& by_source() const { return by_source_; }

 private:
  Outcomes& outcomes_of(uint64_t psid, bool is_verified);

  std::map<std::optional<uint64_t>, Outcomes> by_psid_;
  size_t unnamed_psids_ = 0;
  ByName<Activity> by_source_;
};

}  // namespace v2xauth::pipeline

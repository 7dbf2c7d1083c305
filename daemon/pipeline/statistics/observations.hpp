#pragma once

#include "pipeline/pipeline.hpp"

namespace v2xauth::pipeline {

/// What the records show beyond the pipeline's own counters: outcomes by PSID, and how each source is doing.
class Observations final : public Sink {
 public:
  using Outcomes = std::array<uint64_t, outcome_count>;

  class OfSource {
   public:
    /// When the last frame that was not `ignored` arrived.
    std::optional<WallTime> last_heard;
    std::optional<WallTime> last_verified;

    void add_age(Microseconds age) { ages_[count_++ % ages_.size()] = age; }
    /// How far the senders' clocks are ahead, as a median of the latest messages. Stale and future messages
    /// count too, though their signatures are not checked.
    std::optional<Microseconds> clock_skew() const;

   private:
    std::array<Microseconds, 63> ages_{};
    size_t count_ = 0;
  };

  void consume(const scheme::Record& record, SteadyTime deadline) override;

  /// Anyone can claim any PSID. So a PSID gets its own counters only if it is well known, or from its first
  /// verified message on while there is room. All others are counted under nullopt.
  const std::map<std::optional<uint64_t>, Outcomes>& by_psid() const { return by_psid_; }
  const ByName<OfSource>& by_source() const { return by_source_; }

 private:
  Outcomes& outcomes_of(uint64_t psid, bool is_verified);

  std::map<std::optional<uint64_t>, Outcomes> by_psid_;
  size_t unnamed_psids_ = 0;
  ByName<OfSource> by_source_;
};

}  // namespace v2xauth::pipeline

#pragma once

#include <deque>
#include <memory_resource>
#include <span>
#include <vector>

#include "pipeline/queue/waiting_job.hpp"

namespace v2xauth::pipeline {

/// The waiting jobs, and which is next: start-time fair queueing (Goyal, Vin and Cheng) among the sources,
/// and again among the ranks within a source. A flow is one rank of one source.
///
/// A rank is only a claim, so each weight is scaled by the share of recent signatures that were good. A flow
/// of forgeries is left with what no other wants.
class FairQueue {
 public:
  /// Jobs that a device may do, those that it may not, or both. A job is in one of the first two.
  enum Reach : uint8_t { shared, cpu_only, all };

  struct Shedding {
    SteadyTime now;
    /// A job with less time left than this can no longer finish.
    Duration margin;
    /// A flow that has lost a job for lack of time counts as overloaded for this long.
    Duration memory;
    /// How long a job waits in such a flow, where a longer queue would add delay and save nothing.
    Duration patience;
    /// All flows count as overloaded.
    bool is_crowded = false;
  };

  /// Job numbers must grow.
  void push(const WaitingJob& job, Reach line);
  /// For jobs that were taken and not done. Only the CPU gets them again.
  void put_back(std::span<const WaitingJob> jobs);

  /// Frames are settled in order, so strangers that are put last hold up all behind them. While this is on,
  /// they wait for no later job of a proven signer, unless their flow holds forgeries.
  void let_strangers_keep_their_turn(bool may) { strangers_keep_their_turn_ = may; }

  /// Null if there is none. It stays the same until the queue is changed.
  const WaitingJob* next_in(Reach reach);
  /// Takes what next_in() has just returned, and charges its flow and source that much.
  void pop(double cost);
  void note_verdict(const WaitingJob& job, bool is_good);

  /// Appends the numbers of the jobs that it removes.
  void shed(const Shedding& rule, std::vector<JobNumber>& shed);
  void shed_all(std::vector<JobNumber>& shed);
  void drop_before(JobNumber end);

  size_t size_of(Reach reach) const { return sizes_[reach]; }
  const ByKind<size_t>& sizes_by_kind() const { return sizes_by_kind_; }
  /// Whether the last shed() found a flow that is overloaded and has jobs waiting.
  bool is_overloaded() const { return is_overloaded_; }

 private:
  using Line = std::pmr::deque<WaitingJob>;
  using ByReach = std::array<size_t, 3>;

  /// A source among sources, or a flow among those of its source.
  struct Contender {
    ByReach sizes{};
    /// Virtual time: the cost of what it has had, over its weight.
    double served = 0;
    double good_share = 1;
  };

  struct Flow : Contender {
    explicit Flow(std::pmr::memory_resource* memory) : lines{Line(memory), Line(memory)} {}

    /// By reach. Each is in the order of its numbers.
    std::array<Line, 2> lines;
    SteadyTime overloaded_until;

    /// For a reach in which it has a job.
    Reach first_line(Reach reach) const;
    JobNumber first_job(Reach reach) const { return lines[first_line(reach)].front().number; }
  };

  struct Source : Contender {
    std::vector<Flow> flows;
    /// The virtual time of the flow that was served last. One that has been idle starts from here.
    double flow_clock = 0;
  };

  void remove_first(Source& source, Flow& flow, Reach line);

  std::pmr::unsynchronized_pool_resource memory_;
  std::deque<Source> sources_;
  double source_clock_ = 0;
  ByReach sizes_{};
  ByKind<size_t> sizes_by_kind_{};
  bool is_overloaded_ = false;
  bool strangers_keep_their_turn_ = false;

  struct {
    Source* source = nullptr;
    Flow* flow = nullptr;
    Reach line = shared;
    bool is_out_of_turn = false;
  } next_;
};

}  // namespace v2xauth::pipeline

#pragma once

#include <deque>
#include <memory_resource>
#include <span>
#include <vector>

#include "pipeline/queue/waiting_job.hpp"

namespace v2xauth::pipeline {

/// Orders the waiting jobs by start-time fair queueing (Goyal, Vin and Cheng): first among the sources, then
/// among the ranks within a source, and then among the sending addresses. A flow is one rank of one source.
///
/// A rank rests on unverified fields, so each weight is scaled by the share of recent signatures that were
/// valid. A flow of forgeries thus gets little more than the capacity that other flows leave.
class FairQueue {
 public:
  /// Selects the jobs that a device may do, those only for the CPU, or both. No job is pushed as `all`.
  enum Reach : uint8_t { shared, cpu_only, all };

  struct Shedding {
    SteadyTime now;
    /// A job with less time left than this can no longer finish.
    Duration margin;
    /// A sender whose flow has lost a job of its own for lack of time counts as overloaded for this long.
    Duration memory;
    /// The longest wait in an overloaded flow, where a longer queue would only add delay.
    Duration patience;
    /// If set, every flow counts as overloaded.
    bool is_crowded = false;
  };

  void push(const WaitingJob& job, Reach line);
  /// Requeues jobs that a worker took and did not finish. Only the CPU gets them again.
  void put_back(std::vector<WaitingJob> jobs);

  /// Frames are settled in order, so a delayed job of an unproven signer blocks all later frames. While this
  /// is on, such a job does not wait for later jobs of proven signers, unless its flow holds forgeries.
  void keep_unproven_in_order(bool may) { unproven_keep_order_ = may; }

  /// The job to run next, or null. The result stays the same until the queue is changed.
  const WaitingJob* next_in(Reach reach);
  /// Removes the job that next_in() has just returned, and charges `cost` to its flow and source.
  void pop(double cost);
  void note_verdict(const WaitingJob& job, bool is_good);

  /// Removes the jobs that `rule` gives up, and appends their sequence numbers to `shed`.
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

  /// The fair-queueing state of a source, a flow or a sender.
  struct Contender {
    ByReach sizes{};
    /// Virtual time: the cost of the jobs served so far, divided by the weight.
    double served = 0;
    double good_share = 1;
  };

  struct Sender : Contender {
    explicit Sender(std::pmr::memory_resource* memory) : lines{Line(memory), Line(memory)} {}

    /// Indexed by Reach. Each queue is sorted by sequence number.
    std::array<Line, 2> lines;
    SteadyTime overloaded_until;

    /// The queue with the oldest job within `reach`. The sender must have such a job.
    Reach first_line(Reach reach) const;
    JobNumber first_job(Reach reach) const { return lines[first_line(reach)].front().number; }
  };

  struct Flow : Contender {
    /// At most limits::scheduled_senders.
    std::vector<Sender> senders;
    /// Indexed like `senders`. They lie together, since each job searches them.
    std::vector<uint32_t> hosts;
    double sender_clock = 0;
  };

  /// One queue, with all that it belongs to.
  struct Source;
  struct Place {
    Source* source = nullptr;
    Flow* flow = nullptr;
    Sender* sender = nullptr;
    Reach line = shared;

    Line& jobs() const { return sender->lines[line]; }
  };

  struct Source : Contender {
    std::array<Flow, rank_count> flows;
    /// The virtual time of the flow that was served last. A flow that has been idle restarts from here.
    double flow_clock = 0;
  };

  Sender& sender_in(Flow& flow, uint32_t host);
  void remove_first(const Place& place);
  /// Calls `visit` with the Place of each queue that has a job.
  template <class Visit>
  void for_each_line(const Visit& visit);

  std::pmr::unsynchronized_pool_resource memory_;
  std::deque<Source> sources_;
  double source_clock_ = 0;
  ByReach sizes_{};
  ByKind<size_t> sizes_by_kind_{};
  bool is_overloaded_ = false;
  bool unproven_keep_order_ = false;

  /// The result of next_in().
  Place next_;
  bool next_is_out_of_turn_ = false;
};

}  // namespace v2xauth::pipeline

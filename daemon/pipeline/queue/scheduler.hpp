#pragma once

#include <bitset>
#include <functional>

#include "crypto/backend.hpp"
#include "pipeline/queue/cost_curve.hpp"
#include "pipeline/queue/fair_queue.hpp"
#include "pipeline/statistics/statistics.hpp"

namespace v2xauth::pipeline {

struct WorkerTraits {
  bool is_device = false;
  size_t largest_batch = 1;
  std::bitset<job_kinds> handles = std::bitset<job_kinds>().set();
  /// At most crypto::most_batches_in_flight.
  size_t batches_in_flight = 1;
  /// The worker is the pipeline's own thread, which checks signatures when it has nothing else to do.
  bool is_owner = false;
};

struct SchedulerSettings {
  /// The most time that a job can have; absent if jobs have no deadline.
  std::optional<Microseconds> expiry;
  /// The largest share that the CPU and the devices may each take of the jobs that both can do. The shares
  /// add up to 1 or more. The CPU's cap applies only while a device is in use.
  double cpu_share = 1;
  double gpu_share = 1;
};

struct WorkerAccount {
  uint64_t jobs = 0;
  uint64_t batches = 0;
  BatchSizes batch_sizes;
  /// Why the worker was disabled; empty while it is in use.
  std::string failure;
};

/// Splits the waiting jobs among CPU workers and devices, after Lee, Seo, Kwon and Yoon. It learns each
/// worker's time by job kind and batch size. A CPU worker takes whatever is waiting. A device takes as much
/// as it will finish no later than the CPU finishes the rest, which under light load is nothing.
///
/// The scheduler has no thread and no clock of its own.
class Scheduler {
 public:
  enum class Turn : uint8_t { rest, verify, maintain };
  using Batch = ByKind<std::vector<WaitingJob>>;

  /// A worker's verdicts for the jobs of one kind in its batch, in the batch's order.
  struct Result {
    std::vector<crypto::Verdict> verdicts;
    Duration taken{};
  };

  Scheduler(const std::vector<WorkerTraits>& workers, const SchedulerSettings& settings);

  /// Called when a worker is disabled.
  std::function<void(size_t worker, std::string_view reason)> on_failure;

  void add(const WaitingJob& job);
  /// Drops the jobs numbered below `end`, whose verdicts are no longer needed.
  void release_before(JobNumber end);
  /// Takes work back from overdue devices, and appends the sequence numbers of dropped jobs to `shed`.
  /// `is_crowded` says that there will soon be no room for new jobs.
  void review(SteadyTime now, bool is_crowded, std::vector<JobNumber>& shed);

  /// Whether an idle worker is worth waking. If false, start_turn() would give it no jobs.
  bool may_have_work_for(size_t index) const;
  /// Whether the worker would have a turn now, even if only to maintain.
  bool has_turn_for(size_t index, SteadyTime now) const {
    return may_have_work_for(index) || workers_[index].may_maintain(now);
  }
  /// False while the owner can do all waiting jobs in less time than is worth another thread's waking.
  bool needs_cpu_threads() const;

  /// Picks the worker's next task. It must have room for another batch. Call review() first.
  Turn start_turn(size_t index, SteadyTime now);
  /// The batch that the worker has last started or ended. It stays valid until it is replaced by a new one.
  const Batch& batch_of(size_t index) const { return workers_[index].seats[workers_[index].latest].batch; }

  /// Ends the worker's oldest batch. Returns false if that was taken back, so that its verdicts are void.
  bool end_verifying(size_t index, const ByKind<Result>& results);
  void end_maintaining(size_t index, SteadyTime now, crypto::Maintenance done);
  /// Disables the worker, and gives its batch to the CPU.
  void fail(size_t index, SteadyTime now, const std::string& reason);

  const WorkerAccount& account_of(size_t worker) const { return workers_[worker].account; }

 private:
  struct Seat {
    Batch batch;
    /// After this time a device is overdue, and its batches are taken back.
    SteadyTime due = SteadyTime::max();
  };

  struct Worker {
    WorkerTraits traits;
    WorkerAccount account;
    ByKind<CostCurve> costs;

    /// A ring. The batches in flight are those from `oldest` on.
    std::array<Seat, crypto::most_batches_in_flight> seats;
    size_t oldest = 0;
    size_t in_flight = 0;
    size_t latest = 0;
    /// When the latest turn began.
    SteadyTime started;
    SteadyTime maintenance_due = SteadyTime::max();
    bool is_overdue = false;
    /// When the device was found overdue, which is long after `due` if the process was suspended.
    SteadyTime overdue_since;

    bool may_have_maintenance = false;
    /// A backlog goes ahead of maintenance that can wait. Other maintenance gets as much time as the last
    /// batch took, since a backlog of signers without tables might otherwise never end.
    bool maintenance_can_wait = false;
    Duration maintenance_credit{};
    SteadyTime maintenance_paused_until;

    bool is_in_use() const { return account.failure.empty() && !is_overdue; }
    bool may_maintain(SteadyTime now) const {
      return is_in_use() && may_have_maintenance && now >= maintenance_paused_until;
    }
    Seat& seat(size_t after_oldest) { return seats[(oldest + after_oldest) % seats.size()]; }
    Batch& next_batch() { return seat(in_flight).batch; }
  };

  bool has_in_use(bool device) const;
  /// Whether the devices (or, for false, the CPU) are within their share.
  bool may_take(bool device) const;
  FairQueue::Reach cpu_reach() const { return may_take(false) ? FairQueue::all : FairQueue::cpu_only; }
  enum class Keys : uint8_t { all, first_seen };
  double cpu_seconds_waiting(Keys keys = Keys::all) const;

  /// Both fill the worker's batch, and return its estimated time in seconds.
  double fill_for_cpu(Worker& worker);
  double fill_for_device(Worker& worker, SteadyTime now);
  void take(Worker& worker, const WaitingJob& job);
  void take_back(Worker& worker, SteadyTime now);

  SchedulerSettings settings_;
  std::vector<Worker> workers_;
  FairQueue waiting_;
  JobNumber released_ = 0;

  std::bitset<job_kinds> for_devices_;
  size_t cpu_count_ = 0;
  /// The time for one job in a full batch, on the CPU worker that reported last.
  ByKind<double> cpu_seconds_each_{};
  /// How many more jobs the CPU [0] and the devices [1] may take within their shares. The sum is never
  /// negative, so one side can always go on.
  std::array<double, 2> allowance_{};
};

}  // namespace v2xauth::pipeline

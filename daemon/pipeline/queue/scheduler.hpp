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
};

struct SchedulerSettings {
  /// The most time that a job can have; absent if jobs have no deadline.
  std::optional<Microseconds> expiry;
  /// The most that each side may take of the jobs that both can do. They add up to 1 or more. The CPU's cap
  /// holds only while a device works.
  double cpu_share = 1;
  double gpu_share = 1;
};

struct WorkerAccount {
  uint64_t jobs = 0;
  uint64_t batches = 0;
  BatchSizes batch_sizes;
  /// Why it was set aside; empty while it is in use.
  std::string failure;
};

/// Splits the waiting jobs among CPU workers and devices, after Lee, Seo, Kwon and Yoon. It learns what each
/// worker takes for each kind of job and size of batch. A CPU worker takes what is waiting. A device takes
/// as much as it will finish no later than the CPU finishes the rest, which under light load is nothing.
///
/// It has no thread and no clock of its own.
class Scheduler {
 public:
  enum class Turn : uint8_t { rest, verify, maintain };
  using Batch = ByKind<std::vector<WaitingJob>>;

  /// What a worker found for one kind of its batch, in the same order.
  struct Result {
    std::vector<crypto::Verdict> verdicts;
    Duration taken{};
  };

  Scheduler(const std::vector<WorkerTraits>& workers, const SchedulerSettings& settings);

  /// Called when a worker is set aside.
  std::function<void(size_t worker, std::string_view reason)> on_failure;

  /// Job numbers must grow.
  void add(const WaitingJob& job);
  /// Nobody wants the jobs below this number any more.
  void release_before(JobNumber end);
  /// Takes work back from devices that are overdue, and appends the numbers of jobs that are given up.
  /// `is_crowded` says that there will soon be no room for new jobs.
  void review(SteadyTime now, bool is_crowded, std::vector<JobNumber>& shed);

  /// False only if start_turn() would let a worker rest that has just rested.
  bool may_have_work_for(size_t index) const;
  /// For a worker whose last turn has ended. Call review() first.
  Turn start_turn(size_t index, SteadyTime now);
  /// It stands until the worker's next turn.
  const Batch& batch_of(size_t worker) const { return workers_[worker].batch; }

  /// Each of these three ends a turn. This one returns false if the verdicts must not count, because the
  /// work was taken back.
  bool end_verifying(size_t index, const ByKind<Result>& results);
  void end_maintaining(size_t index, SteadyTime now, crypto::Maintenance done);
  /// Sets the worker aside, and gives its batch to the CPU.
  void fail(size_t index, SteadyTime now, const std::string& reason);

  const WorkerAccount& account_of(size_t worker) const { return workers_[worker].account; }

 private:
  struct Worker {
    WorkerTraits traits;
    WorkerAccount account;
    ByKind<CostCurve> costs;

    Turn turn = Turn::rest;
    Batch batch;
    SteadyTime started;
    /// When a device's turn should long have ended.
    SteadyTime due = SteadyTime::max();
    bool is_overdue = false;
    /// When that was noticed, which is long after `due` if the process was frozen.
    SteadyTime overdue_since;

    bool may_have_maintenance = false;
    /// Under load, maintenance gets time in proportion to what the last batch took.
    Duration maintenance_credit{};
    SteadyTime maintenance_paused_until;

    bool is_in_use() const { return account.failure.empty() && !is_overdue; }
  };

  bool has_in_use(bool device) const;
  /// Whether a side is within its cap.
  bool may_take(bool device) const;
  FairQueue::Reach cpu_reach() const { return may_take(false) ? FairQueue::all : FairQueue::cpu_only; }
  enum class Keys : uint8_t { all, first_seen };
  double cpu_seconds_waiting(Keys keys = Keys::all) const;

  /// These fill the worker's batch, and return how long it should take.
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
  /// For one job in a full batch, on the CPU worker that reported last.
  ByKind<double> cpu_seconds_each_{};
  /// The jobs that the CPU and the devices could yet take within their shares. The sum is never negative,
  /// so one side can always go on.
  std::array<double, 2> allowance_{};
};

}  // namespace v2xauth::pipeline

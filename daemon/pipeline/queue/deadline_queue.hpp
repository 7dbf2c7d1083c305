#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "base/files.hpp"
#include "crypto/job_run.hpp"
#include "pipeline/queue/scheduler.hpp"

namespace v2xauth::pipeline {

struct WorkerSettings : SchedulerSettings {
  std::function<SteadyTime()> clock = steady_now;
  /// The CPU's back ends get no threads, and work when the owner calls Workers::work_inline().
  bool cpu_is_inline = false;
};

/// Carries jobs from the one thread that owns the packets to the workers that the scheduler picks, and
/// verdicts back.
///
/// Jobs are numbered by numbers and lie in a ring: released <= published <= next, with at most `capacity`
/// from released to next. Workers copy jobs out, so the owner can release a number at its deadline without
/// waiting for a worker that is stuck. Locks are taken for each batch, not for each job.
class DeadlineQueue {
 public:
  using Jobs = ByKind<crypto::JobRun>;

  /// `on_failure` is called on any thread, and must not call back.
  DeadlineQueue(size_t capacity, const std::vector<WorkerTraits>& workers, const WorkerSettings& settings,
                std::function<void(size_t worker, std::string_view reason)> on_failure);

  // For the owner.
  size_t room() const { return jobs_.size() - (next_ - released_); }
  size_t unpublished() const { return unpublished_.size(); }
  JobNumber next_number() const { return next_; }
  /// Needs room, and fills in the number. Workers see the job after publish(). What the job points to must
  /// stay until its number is released.
  void push(const crypto::Job& job, WaitingJob about);
  /// Also sheds what can no longer finish. `is_crowded` says that the owner is running out of room.
  void publish(bool is_crowded);
  /// Absent until there is an answer, which is `unchecked` if the job was shed.
  std::optional<crypto::Verdict> verdict(JobNumber number) const;
  /// The owner has no more use for the published numbers below `end`, answered or not.
  void release_before(JobNumber end);
  /// Drops the released jobs, which keep their keys alive. Call it when every job is released.
  void forget_jobs();
  /// Readable when there are answers since clear_answer_signal().
  int answer_descriptor() const { return answered_.get(); }
  void clear_answer_signal();
  WorkerAccount account_of(size_t worker) const;
  /// Whether every CPU worker has come for a turn since the last call, which wakes those that are idle.
  bool workers_respond();
  /// Ends every worker's wait, now and later.
  void close();
  /// After close(). Returns false if the worker's turn has not ended within the limit.
  bool wait_for_rest(size_t worker, Duration limit);

  // For workers.
  /// Sleeps until there is something to do. `rest` means that the worker is no longer needed, or that it may
  /// not sleep.
  Scheduler::Turn wait_for_turn(size_t worker, Jobs& jobs, bool may_sleep);
  void end_verifying(size_t worker, const ByKind<Scheduler::Result>& results);
  void end_maintaining(size_t worker, crypto::Maintenance done);
  void fail(size_t worker, const std::string& reason);

 private:
  struct Sleeper {
    std::condition_variable wake;
    bool is_asleep = false;
    bool has_left = false;
    bool is_present = true;
  };

  // With the lock held.
  /// Returns whether it has shed a job.
  bool review(SteadyTime now);
  void answer(JobNumber number, crypto::Verdict verdict);
  /// Unlocks, so that whoever wakes does not at once wait for the lock.
  void wake_workers(std::unique_lock<std::mutex>& lock);

  void signal_answers();

  std::function<SteadyTime()> clock_;
  std::vector<crypto::Job> jobs_;
  /// (number + 1) * 256 + verdict. It only grows, so a late answer cannot pass for a newer number's.
  std::vector<std::atomic<uint64_t>> answers_;
  FileDescriptor answered_;
  std::vector<WaitingJob> unpublished_;
  JobNumber next_ = 0;
  JobNumber released_ = 0;

  mutable std::mutex mutex_;
  Scheduler scheduler_;
  std::vector<WorkerTraits> traits_;
  std::vector<Sleeper> sleepers_;
  std::condition_variable worker_left_;
  std::vector<JobNumber> shed_;
  bool is_crowded_ = false;
  bool closed_ = false;
};

}  // namespace v2xauth::pipeline

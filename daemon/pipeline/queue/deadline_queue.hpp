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
  /// CPU back ends get no threads, and run only inside Workers::work_inline().
  bool cpu_is_inline = false;
};

/// Carries jobs from the owner (the pipeline's thread) to the workers, and carries their verdicts back.
///
/// Jobs have sequence numbers and are stored in a ring. Invariant: released <= published <= next, and next -
/// released <= capacity. Workers copy jobs out, so the owner can release a job at its deadline without
/// waiting for a stuck worker. The lock is taken once for each batch, not for each job.
class DeadlineQueue {
 public:
  using Jobs = ByKind<crypto::JobRun>;

  /// `on_failure` may be called on any thread, and must not call into the queue.
  DeadlineQueue(size_t capacity, const std::vector<WorkerTraits>& workers, const WorkerSettings& settings,
                std::function<void(size_t worker, std::string_view reason)> on_failure);

  // For the owner.
  size_t room() const { return jobs_.size() - (next_ - released_); }
  size_t unpublished() const { return unpublished_.size(); }
  JobNumber next_number() const { return next_; }
  /// Gives the job the next sequence number. Requires room() > 0. Workers see the job after publish(). The
  /// bytes that the job points to must stay valid until the job is released.
  void push(const crypto::Job& job, WaitingJob about);
  /// Shows pushed jobs to the workers, and sheds late jobs. `is_crowded` means the owner is nearly full.
  void publish(bool is_crowded);
  /// Absent until there is an answer, which is `unchecked` if the job was shed.
  std::optional<crypto::Verdict> verdict(JobNumber number) const;
  /// Releases the published jobs numbered below `end`, whether or not they have been answered.
  void release_before(JobNumber end);
  /// Clears the ring, whose old jobs keep their keys alive. Every job must have been released.
  void forget_jobs();
  /// Readable when there are answers since clear_answer_signal().
  int answer_descriptor() const { return answered_.get(); }
  void clear_answer_signal();
  WorkerAccount account_of(size_t worker) const;
  /// Whether every CPU worker has asked for work since the last call. Each call wakes the idle workers.
  bool workers_respond();
  /// Ends every worker's wait, now and later.
  void close();
  /// Waits, after close(), for the worker to leave its loop. Returns false if `limit` passes first.
  bool wait_for_exit(size_t worker, Duration limit);

  // Waits for work. Returns `rest` if the worker should exit, or if it has no work and `may_sleep` is false.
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

  // Returns whether any job was shed.
  bool review(SteadyTime now);
  void answer(JobNumber number, crypto::Verdict verdict);
  /// Releases `lock` before it wakes a CPU worker, so that the worker does not block on the mutex at once.
  void wake_workers(std::unique_lock<std::mutex>& lock);

  void signal_answers();

  std::function<SteadyTime()> clock_;
  std::vector<crypto::Job> jobs_;
  /// (job number + 1) * 256 + verdict. A cell only grows, so a late answer cannot replace a newer job's.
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

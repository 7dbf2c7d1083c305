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
  /// The last back end, which must be on the CPU, gets no thread and runs in Workers::take_owners_turn().
  bool owner_verifies = false;
};

/// Carries jobs from the owner (the pipeline's thread) to the workers, and carries their verdicts back. It
/// also lends idle workers to the owner.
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
  size_t room() const { return slots_.size() - (next_ - released_); }
  size_t unpublished() const { return next_ - published_; }
  JobNumber next_number() const { return next_; }
  /// Gives the job the next sequence number. Requires room() > 0. Workers see the job after publish(). The
  /// job, and the bytes that it points to, must stay as they are until it is released.
  void push(const crypto::Job& job, WaitingJob about);
  /// Shows pushed jobs to the workers, and sheds late jobs. `is_crowded` means the owner is nearly full.
  /// This also clears the answer signal.
  void publish(bool is_crowded);
  /// Absent until there is an answer, which is `unchecked` if the job was shed.
  std::optional<crypto::Verdict> verdict(JobNumber number) const;
  /// Releases the published jobs numbered below `end`, whether or not they have been answered.
  void release_before(JobNumber end);
  /// Readable when a thread has given answers since the last publish().
  int answer_descriptor() const { return answered_.get(); }

  bool has_turn_for(size_t worker) const;
  size_t idle_cpu_threads() const { return idle_cpu_threads_.load(std::memory_order_relaxed); }
  /// Runs `task` once for each number below `count`, on the caller's thread and on CPU threads that are idle
  /// or become so. It never waits for a worker to finish a batch. Throws what a task throws.
  void share(size_t count, const std::function<void(size_t)>& task);

  /// The time for which the lock was held to schedule jobs, which only one thread can do at once.
  Duration scheduling_time() const;
  /// The time that the owner has taken to copy its own batches.
  Duration copying_time() const {
    return traits_.back().is_owner ? sleepers_.back().copying_time : Duration();
  }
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
    /// While the worker copies jobs, which it does without the lock, the lowest of their numbers.
    JobNumber copies_from = UINT64_MAX;
    Duration copying_time{};
  };

  struct Slot {
    const crypto::Job* job = nullptr;
    WaitingJob about;
  };

  /// One call of share().
  struct Errand {
    const std::function<void(size_t)>& task;
    const size_t count;
    std::atomic<size_t> next = 0;
    /// The workers that have joined and not yet left. Both fields need the lock.
    size_t helpers = 0;
    std::exception_ptr failure;
  };

  Slot& slot_of(JobNumber number) { return slots_[number & (slots_.size() - 1)]; }
  void copy_batch(size_t worker, Jobs& jobs, std::unique_lock<std::mutex>& lock);
  /// Wakes two more helpers, and runs tasks without the lock until none is left.
  void run_errand(Errand& errand, std::unique_lock<std::mutex>& lock);
  /// Marks a sleeping CPU thread as woken, and returns it. Null if there is none.
  Sleeper* claim_cpu_thread();

  // Returns whether any job was shed.
  bool review(SteadyTime now);
  void answer(JobNumber number, crypto::Verdict verdict, SteadyTime now);
  /// Releases `lock` before it wakes a CPU worker, so that the worker does not block on the mutex at once.
  void wake_workers(std::unique_lock<std::mutex>& lock);

  /// Needs the lock. The owner needs no signal for its own answers.
  void signal_answers(size_t worker);

  std::function<SteadyTime()> clock_;
  /// Both rings have the same size, a power of two.
  std::vector<Slot> slots_;
  /// (job number + 1) * 256 + verdict, so that an earlier lap of the ring is never taken for an answer.
  std::vector<std::atomic<uint64_t>> answers_;
  FileDescriptor answered_;
  JobNumber next_ = 0;
  JobNumber published_ = 0;
  JobNumber released_ = 0;

  mutable std::mutex mutex_;
  Scheduler scheduler_;
  std::vector<WorkerTraits> traits_;
  std::vector<Sleeper> sleepers_;
  std::atomic<size_t> idle_cpu_threads_ = 0;
  Errand* errand_ = nullptr;
  /// The owner waits here for a worker to finish copying, to leave an errand, or to exit.
  std::condition_variable worker_done_;
  Duration scheduling_time_{};
  bool is_signalled_ = false;
  std::vector<JobNumber> shed_;
  bool is_crowded_ = false;
  bool closed_ = false;
};

}  // namespace v2xauth::pipeline

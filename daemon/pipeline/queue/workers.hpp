#pragma once

#include <thread>

#include "crypto/backend.hpp"
#include "pipeline/queue/deadline_queue.hpp"
#include "pipeline/statistics/statistics.hpp"

namespace v2xauth::pipeline {

/// One back end for each worker. At least one must run on the CPU.
using Backends = std::vector<std::unique_ptr<crypto::Backend>>;
/// Receives the name of a failed back end and the reason. It may be called on any thread.
using FailureHandler = std::function<void(std::string_view, std::string_view)>;

WorkerTraits traits_of(crypto::Backend& backend);

/// Owns the deadline queue and the worker threads that serve it. The destructor stops the threads.
class Workers : Pinned {
 public:
  Workers(size_t queue_capacity, Backends backends, const WorkerSettings& settings,
          FailureHandler on_failure);
  ~Workers();

  DeadlineQueue& queue() const { return *queue_; }
  ByName<BackendCounters> counters() const;

  /// Does one batch or one step of maintenance on the calling thread. Does nothing without `owner_verifies`.
  void take_owners_turn() {
    if (owner_) owner_->step(*queue_, false);
  }
  bool owner_has_work() const { return owner_ && queue_->has_turn_for(owner_->worker); }
  /// The time that the owner has spent in its back end.
  Duration owners_time() const { return owner_ ? owner_->time_in_backend : Duration(); }
  size_t cpu_threads() const { return cpu_threads_; }

 private:
  struct Worker {
    std::string name;
    std::string description;
    bool is_device = false;
    /// The worker has no share of the work, so counters() omits it until it has done a job.
    bool stands_by = false;
    std::thread thread;
  };

  /// The loop of one worker: take a batch or a maintenance step, run it on the back end, and report.
  struct Runner {
    size_t worker;
    std::unique_ptr<crypto::Backend> backend;
    std::function<SteadyTime()> clock;

    struct Batch {
      DeadlineQueue::Jobs jobs;
      ByKind<Scheduler::Result> results;
    };
    /// A ring, as in the scheduler.
    std::array<Batch, crypto::most_batches_in_flight> batches;
    size_t oldest = 0;
    size_t in_flight = 0;
    Duration time_in_backend{};

    /// Returns false if there was nothing to do, which with `may_sleep` means that the thread should end.
    bool step(DeadlineQueue& queue, bool may_sleep);
    void submit(Batch& batch);
    void collect(DeadlineQueue& queue);
  };

  void stop();

  std::vector<Worker> workers_;
  std::optional<Runner> owner_;
  size_t cpu_threads_ = 0;
  /// Shared, because a thread that hangs in a driver is detached and still refers to the queue.
  std::shared_ptr<DeadlineQueue> queue_;
};

}  // namespace v2xauth::pipeline

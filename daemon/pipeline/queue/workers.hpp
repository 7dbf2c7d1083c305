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

  /// Runs the CPU back ends on the calling thread until they are idle. Does nothing without `cpu_is_inline`.
  void work_inline() {
    for (Runner& runner : inline_runners_) runner.work(*queue_, false);
  }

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
    DeadlineQueue::Jobs jobs;
    ByKind<Scheduler::Result> results;

    void work(DeadlineQueue& queue, bool may_sleep);
  };

  void stop();

  std::vector<Worker> workers_;
  std::vector<Runner> inline_runners_;
  /// Shared, because a thread that hangs in a driver is detached and still refers to the queue.
  std::shared_ptr<DeadlineQueue> queue_;
};

}  // namespace v2xauth::pipeline

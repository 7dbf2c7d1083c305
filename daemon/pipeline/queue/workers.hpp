#pragma once

#include <thread>

#include "crypto/backend.hpp"
#include "pipeline/queue/deadline_queue.hpp"
#include "pipeline/statistics/statistics.hpp"

namespace v2xauth::pipeline {

/// One for each worker thread. At least one must not be a device.
using Backends = std::vector<std::unique_ptr<crypto::Backend>>;
/// Takes a back end's name and the reason, on any thread.
using FailureHandler = std::function<void(std::string_view, std::string_view)>;

WorkerTraits traits_of(crypto::Backend& backend);

/// A queue, and the threads that take turns from it. They stop with this object.
class Workers {
 public:
  Workers(size_t queue_capacity, Backends backends, const WorkerSettings& settings,
          FailureHandler on_failure);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  DeadlineQueue& queue() const { return *queue_; }
  ByName<BackendCounters> counters() const;

  /// Does the published jobs that are for workers without a thread.
  void work_inline() {
    for (Runner& runner : inline_runners_) runner.work(*queue_, false);
  }

 private:
  struct Worker {
    std::string name;
    std::string description;
    bool is_device = false;
    /// It has no share of the work, and so is not listed until it has done some.
    bool stands_by = false;
    std::thread thread;
  };

  /// Takes a back end through its turns.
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
  /// A thread that hangs in a driver is left behind, and keeps it.
  std::shared_ptr<DeadlineQueue> queue_;
};

}  // namespace v2xauth::pipeline

#pragma once

#include <functional>
#include <thread>

#include "crypto/backend.hpp"
#include "pipeline/deadline_queue.hpp"
#include "pipeline/statistics.hpp"

namespace v2xauth::pipeline {

/// What one worker thread is to use.
struct WorkerPlan {
  std::unique_ptr<crypto::Backend> backend;
  /// The worker sleeps until this many jobs wait. Above 1, some other worker must take the rest.
  size_t smallest_batch = 1;
  /// Makes the back end that takes over if this one fails. Without it, jobs then stay unchecked.
  std::function<std::unique_ptr<crypto::Backend>()> replacement;
  /// Made by `replacement`, for the curves that `backend` does not handle.
  std::unique_ptr<WorkerPlan> helper;
};

struct WorkerSettings {
  /// The most time that a job can have; absent if jobs have no deadline.
  std::optional<Microseconds> expiry;
  std::function<SteadyTime()> clock = steady_now;
  /// Called on the worker's thread, with the back end's name and the reason.
  std::function<void(std::string_view, std::string_view)> on_backend_failure;
};

/// The threads that take batches from a queue and answer them. They stop with this object.
class Workers {
 public:
  Workers(DeadlineQueue& queue, std::vector<WorkerPlan> plans, WorkerSettings settings);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  ByName<BackendCounters> counters() const;

 private:
  using Duration = SteadyTime::duration;

  void run(WorkerPlan& plan);
  /// These two return how long the back ends took.
  Duration share_out(WorkerPlan& plan, std::span<const crypto::EcdsaJob> jobs,
                     std::span<crypto::Verdict> verdicts);
  Duration verify(WorkerPlan& plan, std::span<const crypto::EcdsaJob> jobs,
                  std::span<crypto::Verdict> verdicts);
  /// Takes and returns how far the time spent on maintenance is ahead of the time spent verifying.
  Duration maintain(WorkerPlan& plan, Duration debt);
  void replace_backend(WorkerPlan& plan, std::string_view reason);
  void enlist(const crypto::Backend& backend);
  void stop();

  DeadlineQueue& queue_;
  std::vector<WorkerPlan> plans_;
  WorkerSettings settings_;
  mutable std::mutex counters_mutex_;
  ByName<BackendCounters> counters_;
  std::vector<std::thread> threads_;
};

}  // namespace v2xauth::pipeline

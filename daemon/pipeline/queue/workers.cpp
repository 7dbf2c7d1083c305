#include "pipeline/queue/workers.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace v2xauth::pipeline {
namespace {

using Turn = Scheduler::Turn;

/// Longer than the time-out of a device's own back end.
constexpr Duration longest_wait_for_a_device = std::chrono::seconds(3);

}  // namespace

bool Workers::Runner::step(DeadlineQueue& queue, bool may_sleep) {
  try {
    Batch& next = batches[(oldest + in_flight) % batches.size()];
    const Turn turn = queue.wait_for_turn(worker, next.jobs, may_sleep && in_flight == 0);
    if (turn == Turn::rest && in_flight == 0) return false;
    if (turn == Turn::maintain) queue.end_maintaining(worker, backend->maintain());
    if (turn == Turn::verify) submit(next);
    if ((turn != Turn::verify && in_flight > 0) || in_flight == backend->batches_in_flight()) collect(queue);
  } catch (const std::exception& error) {
    in_flight = 0;
    queue.fail(worker, error.what());
  }
  return true;
}

void Workers::Runner::submit(Batch& batch) {
  ++in_flight;
  for (JobKind kind = 0; kind < job_kinds; ++kind) {
    if (batch.jobs[kind].size() == 0) continue;
    const SteadyTime start = clock();
    batch.jobs[kind].submit(*backend, batch.results[kind].verdicts);
    batch.results[kind].taken = clock() - start;
  }
}

void Workers::Runner::collect(DeadlineQueue& queue) {
  Batch& batch = batches[oldest];
  for (JobKind kind = 0; kind < job_kinds; ++kind) {
    if (batch.jobs[kind].size() == 0) continue;
    const SteadyTime start = clock();
    batch.jobs[kind].collect(*backend);
    batch.results[kind].taken += clock() - start;
    time_in_backend += batch.results[kind].taken;
    batch.jobs[kind].clear();  // An idle worker must keep no key alive.
  }
  queue.end_verifying(worker, batch.results);
  // A worker that has one batch at a time keeps to one place, which stays in the cache.
  oldest = --in_flight == 0 ? 0 : (oldest + 1) % batches.size();
}

WorkerTraits traits_of(crypto::Backend& backend) {
  WorkerTraits traits{.is_device = backend.is_device(),
                      .largest_batch = backend.best_batch(),
                      .batches_in_flight = backend.batches_in_flight()};
  for (JobKind kind = 0; kind < job_kinds; ++kind) traits.handles[kind] = crypto::handles(backend, kind);
  return traits;
}

Workers::Workers(size_t queue_capacity, Backends backends, const WorkerSettings& settings,
                 FailureHandler on_failure) {
  const bool has_device =
      std::ranges::any_of(backends, [](const auto& backend) { return backend->is_device(); });
  std::vector<WorkerTraits> traits;
  for (const auto& backend : backends) {
    traits.push_back(traits_of(*backend));
    workers_.push_back({.name = std::string(backend->name()),
                        .description = backend->description(),
                        .is_device = backend->is_device(),
                        .stands_by = has_device && !backend->is_device() && settings.cpu_share == 0});
  }
  traits.back().is_owner = settings.owner_verifies;
  queue_ = std::make_shared<DeadlineQueue>(
      queue_capacity, traits, settings,
      [this, report = std::move(on_failure)](size_t worker, std::string_view reason) {
        if (report) report(workers_[worker].name, reason);
      });
  try {
    for (size_t index = 0; index < workers_.size(); ++index) {
      Runner runner{index, std::move(backends[index]), settings.clock};
      if (traits[index].is_owner) {
        owner_ = std::move(runner);
        continue;
      }
      cpu_threads_ += workers_[index].is_device ? 0 : 1;
      workers_[index].thread = std::thread([queue = queue_, own = std::move(runner)]() mutable {
        while (own.step(*queue, true)) {
        }
      });
    }
  } catch (const std::system_error& error) {
    stop();
    throw Error(std::string("cannot start a worker thread: ") + error.what());
  }
}

Workers::~Workers() { stop(); }

void Workers::stop() {
  queue_->close();
  for (size_t index = 0; index < workers_.size(); ++index) {
    Worker& worker = workers_[index];
    if (!worker.thread.joinable()) continue;
    if (worker.is_device && !queue_->wait_for_exit(index, longest_wait_for_a_device)) {
      worker.thread.detach();
    } else {
      worker.thread.join();
    }
  }
}

ByName<BackendCounters> Workers::counters() const {
  ByName<BackendCounters> by_name;
  for (size_t index = 0; index < workers_.size(); ++index) {
    const WorkerAccount account = queue_->account_of(index);
    if (workers_[index].stands_by && account.jobs == 0) continue;
    BackendCounters& counters = by_name[workers_[index].name];
    counters.description = workers_[index].description;
    counters.jobs += account.jobs;
    counters.batches += account.batches;
    counters.batch_sizes += account.batch_sizes;
    if (!account.failure.empty()) counters.failure = account.failure;
  }
  return by_name;
}

}  // namespace v2xauth::pipeline

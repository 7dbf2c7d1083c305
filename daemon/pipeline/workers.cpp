#include "pipeline/workers.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"

namespace v2xauth::pipeline {

using crypto::Verdict;

Workers::Workers(DeadlineQueue& queue, std::vector<WorkerPlan> plans, WorkerSettings settings)
    : queue_(queue), plans_(std::move(plans)), settings_(std::move(settings)) {
  for (const WorkerPlan& plan : plans_) enlist(*plan.backend);
  try {
    for (WorkerPlan& plan : plans_) threads_.emplace_back([this, &plan] { run(plan); });
  } catch (const std::system_error& error) {
    stop();
    throw Error(std::string("cannot start a worker thread: ") + error.what());
  }
}

Workers::~Workers() { stop(); }

void Workers::stop() {
  queue_.close();
  for (std::thread& thread : threads_) thread.join();
}

ByName<BackendCounters> Workers::counters() const {
  const std::scoped_lock lock(counters_mutex_);
  return counters_;
}

void Workers::enlist(const crypto::Backend& backend) {
  const std::scoped_lock lock(counters_mutex_);
  counters_[std::string(backend.name())].description = backend.description();
}

void Workers::run(WorkerPlan& plan) {
  const size_t largest_batch = plan.backend->best_batch();
  DeadlineQueue::Batch batch;
  std::vector<Verdict> verdicts;
  Duration time_needed{};
  Duration maintenance_debt{};
  while (queue_.take(batch, plan.smallest_batch, largest_batch)) {
    // Under overload the oldest jobs are always about to expire. Unless they are shed, every batch ends
    // too late and nothing at all gets through.
    const SteadyTime finish = settings_.clock() + time_needed;
    const auto in_time = std::find_if(batch.deadlines.begin(), batch.deadlines.end(),
                                      [&](SteadyTime deadline) { return deadline >= finish; });
    const auto shed = static_cast<size_t>(in_time - batch.deadlines.begin());
    verdicts.assign(batch.jobs.size(), Verdict::unchecked);
    Duration taken{};
    if (shed < verdicts.size()) {
      taken = share_out(plan, std::span(batch.jobs).subspan(shed), std::span(verdicts).subspan(shed));
      // Room for a fuller batch and for delivery, but one slow batch must not shed all that follow.
      if (settings_.expiry) time_needed = std::min<Duration>(4 * taken, *settings_.expiry / 2);
    }
    queue_.answer(batch.first, verdicts);
    maintenance_debt = maintain(plan, maintenance_debt - taken);
  }
}

Workers::Duration Workers::share_out(WorkerPlan& plan, std::span<const crypto::EcdsaJob> jobs,
                                     std::span<Verdict> verdicts) {
  const auto is_handled = [&](const crypto::EcdsaJob& job) {
    return !plan.backend || plan.backend->handles(job.key.curve);
  };
  Duration taken{};
  for (auto run = jobs.begin(); run != jobs.end();) {
    const bool handled = is_handled(*run);
    const auto end = std::find_if(run, jobs.end(),
                                  [&](const crypto::EcdsaJob& job) { return is_handled(job) != handled; });
    if (!handled && !plan.helper && plan.replacement) {
      plan.helper = std::make_unique<WorkerPlan>(WorkerPlan{plan.replacement()});
      enlist(*plan.helper->backend);
    }
    if (handled || plan.helper) {
      taken +=
          verify(handled ? plan : *plan.helper, {run, end},
                 verdicts.subspan(static_cast<size_t>(run - jobs.begin()), static_cast<size_t>(end - run)));
    }
    run = end;
  }
  return taken;
}

Workers::Duration Workers::verify(WorkerPlan& plan, std::span<const crypto::EcdsaJob> jobs,
                                  std::span<Verdict> verdicts) {
  while (plan.backend) {
    const SteadyTime start = settings_.clock();
    try {
      plan.backend->verify(jobs, verdicts);
    } catch (const std::exception& error) {
      std::fill(verdicts.begin(), verdicts.end(), Verdict::unchecked);
      replace_backend(plan, error.what());
      continue;
    }
    const std::scoped_lock lock(counters_mutex_);
    BackendCounters& counters = counters_.find(plan.backend->name())->second;
    counters.jobs += jobs.size();
    ++counters.batches;
    return settings_.clock() - start;
  }
  return {};
}

/// Where there are deadlines, maintenance gets no more time than verifying has had. When hundreds of
/// signers earn their tables at once, the tables are then built in small steps between the messages.
Workers::Duration Workers::maintain(WorkerPlan& plan, Duration debt) {
  try {
    while (plan.backend && (debt <= Duration::zero() || !settings_.expiry)) {
      const SteadyTime start = settings_.clock();
      if (!plan.backend->maintain()) return Duration::zero();
      debt += settings_.clock() - start;
    }
  } catch (const std::exception& error) {
    replace_backend(plan, error.what());
  }
  return debt;
}

void Workers::replace_backend(WorkerPlan& plan, std::string_view reason) {
  const auto report = [&, name = std::string(plan.backend->name())](std::string_view failure) {
    if (settings_.on_backend_failure) settings_.on_backend_failure(name, failure);
    const std::scoped_lock lock(counters_mutex_);
    counters_[name].failure = failure;
  };
  report(reason);
  plan.backend.reset();
  if (!plan.replacement) return;
  try {
    plan.backend = std::exchange(plan.replacement, nullptr)();
    enlist(*plan.backend);
  } catch (const std::exception& error) {
    report(std::string(reason) + "; and nothing could take over: " + error.what());
  }
}

}  // namespace v2xauth::pipeline

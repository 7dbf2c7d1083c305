#include "pipeline/queue/scheduler.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace v2xauth::pipeline {
namespace {

using namespace std::chrono_literals;

// Fractions of a job's time limit, SchedulerSettings::expiry.
constexpr int margin_divisor = 5;
/// Unproven signers are served in order of arrival while their backlog is below this, and so can finish.
constexpr double unproven_backlog_share = 0.75;
/// How long a job waits in a flow that is overloaded.
constexpr int patience_divisor = 10;
/// The longest batches. An urgent job may wait for a CPU batch, and a device's batch may have to be redone.
constexpr int cpu_batch_divisor = 20;
constexpr int device_batch_divisor = 4;
/// The owner takes shorter batches, since no input is read meanwhile. For less than this, no thread is woken.
constexpr int owner_batch_divisor = 100;
constexpr double least_seconds_for_a_thread_without_deadlines = 100e-6;

/// A device that is overdue for this long is disabled, even if its driver never returns.
constexpr Duration hang_limit = 2s;
constexpr Duration grace_without_deadlines = 30s;
/// Under overload, a device that has been idle for this long has its cost estimates reset.
constexpr Duration retry_after = 1s;

constexpr CostCurve::Point cpu_guess{.jobs = 1, .seconds = 50e-6};
constexpr CostCurve::Point device_guess{.jobs = 32, .seconds = 500e-6};
constexpr int pause_per_maintenance_time = 3;
/// Caps the pause after maintenance. A step that took longer was only preempted.
constexpr Duration longest_pause = 20ms;
constexpr size_t full_cpu_batch = 64;
/// Bounds `allowance_`. The value exceeds any device's batch size.
constexpr double most_allowance = 65536;

Duration from_seconds(double seconds) {
  return std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
}

/// The cost of one job in a full batch. Never zero, even on a coarse clock, or a flow would not be charged.
double seconds_each(const CostCurve& costs) {
  return std::max(costs.seconds_for(full_cpu_batch) / full_cpu_batch, 1e-7);
}

}  // namespace

Scheduler::Scheduler(const std::vector<WorkerTraits>& workers, const SchedulerSettings& settings)
    : settings_(settings) {
  for_devices_.set();
  for (const WorkerTraits& traits : workers) {
    workers_.push_back({.traits = traits});
    workers_.back().costs.fill(CostCurve(traits.is_device ? device_guess : cpu_guess));
    if (traits.is_device) for_devices_ &= traits.handles;
    cpu_count_ += traits.is_device ? 0 : 1;
  }
  cpu_seconds_each_.fill(seconds_each(CostCurve(cpu_guess)));
}

void Scheduler::add(const WaitingJob& job) {
  waiting_.push(job, for_devices_[job.kind] ? FairQueue::shared : FairQueue::cpu_only);
}

void Scheduler::release_before(JobNumber end) { waiting_.drop_before(released_ = end); }

void Scheduler::review(SteadyTime now, bool is_crowded, std::vector<JobNumber>& shed) {
  for (size_t index = 0; index < workers_.size(); ++index) {
    Worker& worker = workers_[index];
    if (now <= std::min(worker.seat(0).due, worker.maintenance_due) || !worker.account.failure.empty())
      continue;
    take_back(worker, now);
    if (now - worker.overdue_since > hang_limit) fail(index, now, "the device hangs");
  }
  if (!has_in_use(false)) {
    waiting_.shed_all(shed);
  } else if (const std::optional<Microseconds>& expiry = settings_.expiry) {
    waiting_.shed({.now = now,
                   .margin = *expiry / margin_divisor,
                   .memory = *expiry,
                   .patience = *expiry / patience_divisor,
                   .is_crowded = is_crowded},
                  shed);
    waiting_.keep_unproven_in_order(!is_crowded && !waiting_.is_overloaded() &&
                                    cpu_seconds_waiting(Keys::first_seen) <
                                        in_seconds(*expiry) * unproven_backlog_share);
  }
}

bool Scheduler::has_in_use(bool device) const {
  return std::ranges::any_of(workers_, [&](const Worker& worker) {
    return worker.traits.is_device == device && worker.is_in_use();
  });
}

bool Scheduler::may_take(bool device) const {
  constexpr double rounding = 1e-3;
  const double share = device ? settings_.gpu_share : settings_.cpu_share;
  return (share > 0 && allowance_.at(device ? 1 : 0) >= -rounding) || (!device && !has_in_use(true));
}

/// How long the CPU workers together would take for the waiting jobs.
double Scheduler::cpu_seconds_waiting(Keys keys) const {
  double seconds = 0;
  for (JobKind kind = 0; kind < job_kinds; ++kind) {
    if (keys == Keys::all || !crypto::key_is_known(kind))
      seconds += static_cast<double>(waiting_.sizes_by_kind()[kind]) * cpu_seconds_each_[kind];
  }
  return seconds / static_cast<double>(cpu_count_);
}

bool Scheduler::may_have_work_for(size_t index) const {
  const Worker& worker = workers_[index];
  if (!worker.is_in_use()) return false;
  if (!worker.traits.is_device) return waiting_.size_of(cpu_reach()) > 0;
  if (waiting_.size_of(FairQueue::shared) == 0 || !may_take(true)) return false;
  if (!may_take(false) || waiting_.is_overloaded()) return true;
  const double cpu_seconds = cpu_seconds_waiting();
  for (JobKind kind = 0; kind < job_kinds; ++kind) {
    if (waiting_.sizes_by_kind()[kind] > 0 && worker.costs[kind].seconds_for(1) < cpu_seconds) return true;
  }
  return false;
}

bool Scheduler::needs_cpu_threads() const {
  if (std::ranges::none_of(workers_,
                           [](const Worker& worker) { return worker.traits.is_owner && worker.is_in_use(); }))
    return true;
  return cpu_seconds_waiting() * static_cast<double>(cpu_count_) >
         (settings_.expiry ? in_seconds(*settings_.expiry) / owner_batch_divisor
                           : least_seconds_for_a_thread_without_deadlines);
}

Scheduler::Turn Scheduler::start_turn(size_t index, SteadyTime now) {
  Worker& worker = workers_[index];
  if (!worker.is_in_use()) return Turn::rest;
  for (std::vector<WaitingJob>& run : worker.next_batch()) run.clear();

  const bool may_maintain = worker.may_maintain(now);
  const bool maintenance_is_due =
      may_maintain &&
      ((worker.maintenance_credit > Duration::zero() && !worker.maintenance_can_wait) || !settings_.expiry);
  const size_t waiting_before = waiting_.size_of(FairQueue::all);
  double seconds = 0;
  if (!maintenance_is_due && may_have_work_for(index))
    seconds = worker.traits.is_device ? fill_for_device(worker, now) : fill_for_cpu(worker);

  const bool has_batch = waiting_.size_of(FairQueue::all) < waiting_before;
  if (!has_batch && !may_maintain) return Turn::rest;

  worker.started = now;
  SteadyTime& due = has_batch ? worker.seat(worker.in_flight).due : worker.maintenance_due;
  if (worker.traits.is_device) {
    due = now + from_seconds(1.5 * seconds) +
          (settings_.expiry ? Duration(*settings_.expiry / margin_divisor) : grace_without_deadlines);
  }
  if (!has_batch) return Turn::maintain;
  worker.latest = (worker.oldest + worker.in_flight++) % worker.seats.size();
  return Turn::verify;
}

double Scheduler::fill_for_cpu(Worker& worker) {
  const int divisor = worker.traits.is_owner ? owner_batch_divisor : cpu_batch_divisor;
  const double limit = settings_.expiry ? in_seconds(*settings_.expiry) / divisor : HUGE_VAL;
  const FairQueue::Reach reach = cpu_reach();
  double seconds = 0;
  for (size_t count = 0; count < worker.traits.largest_batch; ++count) {
    const WaitingJob* job = waiting_.next_in(reach);
    if (job == nullptr || (count > 0 && seconds + cpu_seconds_each_[job->kind] > limit)) break;
    seconds += cpu_seconds_each_[job->kind];
    take(worker, *job);
  }
  return seconds;
}

double Scheduler::fill_for_device(Worker& worker, SteadyTime now) {
  const bool is_alone = !may_take(false);
  const bool is_needed = is_alone || waiting_.is_overloaded();
  if (waiting_.is_overloaded() && now - worker.started > retry_after) {
    for (CostCurve& costs : worker.costs) costs.forget();
  }

  double limit = settings_.expiry ? in_seconds(*settings_.expiry) / device_batch_divisor /
                                        static_cast<double>(worker.traits.batches_in_flight)
                                  : HUGE_VAL;
  double cpu_seconds_left = cpu_seconds_waiting();
  double seconds = 0;
  ByKind<double> run_seconds{};
  for (size_t count = 0; count < worker.traits.largest_batch; ++count) {
    const WaitingJob* job = waiting_.next_in(FairQueue::shared);
    if (job == nullptr) break;
    const CostCurve& costs = worker.costs[job->kind];
    const double longer_run = costs.seconds_for(worker.next_batch()[job->kind].size() + 1);
    const double longer = seconds - run_seconds[job->kind] + longer_run;
    if (settings_.expiry)
      limit = std::min(limit, in_seconds(job->deadline - now - *settings_.expiry / patience_divisor));
    cpu_seconds_left -= cpu_seconds_each_[job->kind] / static_cast<double>(cpu_count_);
    // If only the device may do the work, it takes a batch worth its launch cost even beyond the limit.
    if (longer > (is_alone ? std::max(limit, 2 * costs.seconds_for(1)) : limit)) break;
    if (!is_needed && longer > cpu_seconds_left) break;
    seconds = longer;
    run_seconds[job->kind] = longer_run;
    take(worker, *job);
  }
  return seconds;
}

void Scheduler::take(Worker& worker, const WaitingJob& job) {
  const JobKind kind = job.kind;
  worker.next_batch()[kind].push_back(job);
  waiting_.pop(cpu_seconds_each_[kind]);
  if (!for_devices_[kind]) return;
  allowance_.at(worker.traits.is_device ? 1 : 0) -= 1;
  allowance_[0] = std::clamp(allowance_[0] + settings_.cpu_share, -most_allowance, most_allowance);
  allowance_[1] = std::clamp(allowance_[1] + settings_.gpu_share, -most_allowance, most_allowance);
}

bool Scheduler::end_verifying(size_t index, const ByKind<Result>& results) {
  Worker& worker = workers_[index];
  const bool counts = worker.is_in_use();
  Seat& seat = worker.seat(0);
  seat.due = SteadyTime::max();
  worker.latest = std::exchange(worker.oldest, (worker.oldest + 1) % worker.seats.size());
  if (--worker.in_flight == 0) worker.is_overdue = false;
  worker.may_have_maintenance = true;
  worker.maintenance_credit = std::min(worker.maintenance_credit, Duration::zero());
  for (JobKind kind = 0; kind < job_kinds; ++kind) {
    const std::vector<WaitingJob>& run = seat.batch[kind];
    if (run.empty()) continue;
    // Signers that are new will want tables.
    if (!crypto::key_is_known(kind)) worker.maintenance_can_wait = false;
    worker.costs[kind].learn(run.size(), in_seconds(results[kind].taken));
    worker.maintenance_credit += results[kind].taken;
    if (!worker.traits.is_device) cpu_seconds_each_[kind] = seconds_each(worker.costs[kind]);
    if (!counts) continue;
    for (size_t i = 0; i < run.size(); ++i)
      waiting_.note_verdict(run[i], results[kind].verdicts[i] == crypto::Verdict::valid);
    worker.account.jobs += run.size();
    ++worker.account.batches;
    worker.account.batch_sizes.add(run.size());
  }
  return counts;
}

void Scheduler::end_maintaining(size_t index, SteadyTime now, crypto::Maintenance done) {
  const bool has_more = done != crypto::Maintenance::none;
  Worker& worker = workers_[index];
  worker.maintenance_due = SteadyTime::max();
  if (worker.in_flight == 0) worker.is_overdue = false;
  worker.may_have_maintenance = has_more;
  worker.maintenance_can_wait = done == crypto::Maintenance::could_wait;
  worker.maintenance_credit =
      has_more ? worker.maintenance_credit - (now - worker.started) : Duration::zero();
  // Even with no job waiting, a worker that never sleeps takes a core from the reader and the clients.
  if (done == crypto::Maintenance::could_wait && settings_.expiry)
    worker.maintenance_paused_until =
        now + std::min(pause_per_maintenance_time * (now - worker.started), longest_pause);
}

void Scheduler::fail(size_t index, SteadyTime now, const std::string& reason) {
  Worker& worker = workers_[index];
  if (!worker.account.failure.empty()) return;
  take_back(worker, now);
  worker.account.failure = reason.empty() ? "it failed" : reason;
  if (on_failure) on_failure(index, worker.account.failure);
}

void Scheduler::take_back(Worker& worker, SteadyTime now) {
  if (worker.is_overdue) return;
  worker.is_overdue = true;
  worker.overdue_since = now;
  std::vector<WaitingJob> wanted;
  for (size_t i = 0; i < worker.in_flight; ++i) {
    for (const std::vector<WaitingJob>& run : worker.seat(i).batch)
      std::ranges::copy_if(run, std::back_inserter(wanted),
                           [&](const WaitingJob& job) { return job.number >= released_; });
  }
  for (WaitingJob& job : wanted) job.queued = now;
  waiting_.put_back(std::move(wanted));
}

}  // namespace v2xauth::pipeline

#include "pipeline/queue/deadline_queue.hpp"

#include <sys/eventfd.h>

#include "base/error.hpp"
#include "base/memory/prefetch.hpp"

namespace v2xauth::pipeline {

using crypto::Verdict;

DeadlineQueue::DeadlineQueue(size_t capacity, const std::vector<WorkerTraits>& workers,
                             const WorkerSettings& settings,
                             std::function<void(size_t, std::string_view)> on_failure)
    : clock_(settings.clock),
      jobs_(capacity),
      answers_(capacity),
      answered_(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)),
      scheduler_(workers, settings),
      traits_(workers),
      sleepers_(workers.size()) {
  if (!answered_) throw_errno("cannot create an eventfd");
  scheduler_.on_failure = std::move(on_failure);
}

void DeadlineQueue::push(const crypto::Job& job, WaitingJob about) {
  about.number = next_++;
  jobs_[about.number % jobs_.size()] = job;
  prefetch_to_write(&jobs_[(about.number + 4) % jobs_.size()], sizeof job);
  unpublished_.push_back(about);
}

void DeadlineQueue::publish(bool is_crowded) {
  const SteadyTime now = clock_();
  std::unique_lock lock(mutex_);
  for (WaitingJob& job : unpublished_) {
    job.queued = now;
    scheduler_.add(job);
  }
  unpublished_.clear();
  is_crowded_ = is_crowded;
  const bool has_shed = review(now);
  wake_workers(lock);
  if (has_shed) signal_answers();
}

bool DeadlineQueue::review(SteadyTime now) {
  shed_.clear();
  scheduler_.review(now, is_crowded_, shed_);
  for (const JobNumber number : shed_) answer(number, Verdict::unchecked);
  return !shed_.empty();
}

/// Wakes one CPU worker, which wakes the next if work is left, and every device, since a device may decline.
void DeadlineQueue::wake_workers(std::unique_lock<std::mutex>& lock) {
  Sleeper* on_cpu = nullptr;
  for (size_t worker = 0; worker < sleepers_.size(); ++worker) {
    const bool is_device = traits_[worker].is_device;
    if ((on_cpu != nullptr && !is_device) || !sleepers_[worker].is_asleep ||
        !scheduler_.may_have_work_for(worker))
      continue;
    if (is_device) {
      sleepers_[worker].wake.notify_one();
    } else {
      on_cpu = &sleepers_[worker];
    }
  }
  lock.unlock();
  if (on_cpu != nullptr) on_cpu->wake.notify_one();
}

void DeadlineQueue::answer(JobNumber number, Verdict verdict) {
  const uint64_t answer = (number + 1) << 8 | static_cast<uint8_t>(verdict);
  std::atomic<uint64_t>& cell = answers_[number % answers_.size()];
  if (cell.load(std::memory_order_relaxed) < answer) cell.store(answer, std::memory_order_release);
}

std::optional<Verdict> DeadlineQueue::verdict(JobNumber number) const {
  const uint64_t answer = answers_[number % answers_.size()].load(std::memory_order_acquire);
  if (answer >> 8 != number + 1) return std::nullopt;
  return static_cast<Verdict>(answer & 0xff);
}

void DeadlineQueue::release_before(JobNumber end) {
  if (end <= released_) return;
  const std::scoped_lock lock(mutex_);
  scheduler_.release_before(released_ = end);
}

void DeadlineQueue::forget_jobs() {
  const std::scoped_lock lock(mutex_);
  std::ranges::fill(jobs_, crypto::Job());
}

void DeadlineQueue::signal_answers() { eventfd_write(answered_.get(), 1); }

void DeadlineQueue::clear_answer_signal() {
  eventfd_t count = 0;
  eventfd_read(answered_.get(), &count);
}

WorkerAccount DeadlineQueue::account_of(size_t worker) const {
  const std::scoped_lock lock(mutex_);
  return scheduler_.account_of(worker);
}

bool DeadlineQueue::workers_respond() {
  const std::scoped_lock lock(mutex_);
  bool all_present = true;
  for (size_t worker = 0; worker < sleepers_.size(); ++worker) {
    if (traits_[worker].is_device) continue;
    all_present = std::exchange(sleepers_[worker].is_present, false) && all_present;
    sleepers_[worker].wake.notify_one();
  }
  return all_present;
}

void DeadlineQueue::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  scheduler_.on_failure = nullptr;
  for (Sleeper& sleeper : sleepers_) sleeper.wake.notify_one();
}

bool DeadlineQueue::wait_for_exit(size_t worker, Duration limit) {
  std::unique_lock lock(mutex_);
  return worker_left_.wait_for(lock, limit, [&] { return sleepers_[worker].has_left; });
}

Scheduler::Turn DeadlineQueue::wait_for_turn(size_t worker, Jobs& jobs, bool may_sleep) {
  Sleeper& sleeper = sleepers_[worker];
  std::unique_lock lock(mutex_);
  while (!closed_ && scheduler_.account_of(worker).failure.empty()) {
    sleeper.is_present = true;
    const SteadyTime now = clock_();
    if (review(now)) signal_answers();
    const Scheduler::Turn turn = scheduler_.start_turn(worker, now);
    if (turn == Scheduler::Turn::rest) {
      if (!may_sleep) return turn;
      sleeper.is_asleep = true;
      sleeper.wake.wait(lock);
      sleeper.is_asleep = false;
      continue;
    }
    for (JobKind kind = 0; kind < job_kinds; ++kind) {
      jobs[kind].clear();
      for (const WaitingJob& job : scheduler_.batch_of(worker)[kind])
        jobs[kind].add(jobs_[job.number % jobs_.size()]);
      jobs[kind].copy_data();
    }
    wake_workers(lock);
    return turn;
  }
  sleeper.has_left = true;
  worker_left_.notify_all();
  return Scheduler::Turn::rest;
}

void DeadlineQueue::end_verifying(size_t worker, const ByKind<Scheduler::Result>& results) {
  {
    const std::scoped_lock lock(mutex_);
    if (!scheduler_.end_verifying(worker, results)) return;
    for (JobKind kind = 0; kind < job_kinds; ++kind) {
      const std::vector<WaitingJob>& run = scheduler_.batch_of(worker)[kind];
      for (size_t i = 0; i < run.size(); ++i) answer(run[i].number, results[kind].verdicts[i]);
    }
  }
  signal_answers();
}

void DeadlineQueue::end_maintaining(size_t worker, crypto::Maintenance done) {
  const std::scoped_lock lock(mutex_);
  scheduler_.end_maintaining(worker, clock_(), done);
}

/// The owner's next publish() wakes the remaining workers, or sheds the jobs if no CPU worker is left.
void DeadlineQueue::fail(size_t worker, const std::string& reason) {
  {
    const std::scoped_lock lock(mutex_);
    scheduler_.fail(worker, clock_(), reason);
  }
  signal_answers();
}

}  // namespace v2xauth::pipeline

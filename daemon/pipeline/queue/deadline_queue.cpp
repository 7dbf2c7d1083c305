#include "pipeline/queue/deadline_queue.hpp"

#include <sys/eventfd.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "base/error.hpp"
#include "base/memory/prefetch.hpp"
#include "pipeline/statistics/stage_times.hpp"

namespace v2xauth::pipeline {

using crypto::Verdict;

DeadlineQueue::DeadlineQueue(size_t capacity, const std::vector<WorkerTraits>& workers,
                             const WorkerSettings& settings,
                             std::function<void(size_t, std::string_view)> on_failure)
    : clock_(settings.clock),
      slots_(std::bit_ceil(capacity)),
      answers_(slots_.size()),
      answered_(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)),
      scheduler_(workers, settings),
      traits_(workers),
      sleepers_(workers.size()) {
  if (!answered_) throw_errno("cannot create an eventfd");
  scheduler_.on_failure = std::move(on_failure);
}

void DeadlineQueue::push(const crypto::Job& job, WaitingJob about) {
  about.number = next_++;
  slot_of(about.number) = {&job, about};
}

void DeadlineQueue::publish(bool is_crowded) {
  const SteadyTime now = clock_();
  std::unique_lock lock(mutex_);
  if (eventfd_t count = 0; std::exchange(is_signalled_, false)) eventfd_read(answered_.get(), &count);
  {
    const StageTimer timer(scheduling_time_);
    for (; published_ < next_; ++published_) {
      WaitingJob& job = slot_of(published_).about;
      job.queued = now;
      if (!job.is_held) scheduler_.add(job);
    }
    is_crowded_ = is_crowded;
    review(now);
  }
  wake_workers(lock);
}

bool DeadlineQueue::review(SteadyTime now) {
  shed_.clear();
  scheduler_.review(now, is_crowded_, shed_);
  for (const JobNumber number : shed_) answer(number, Verdict::unchecked, now);
  return !shed_.empty();
}

DeadlineQueue::Sleeper* DeadlineQueue::claim_cpu_thread() {
  for (size_t worker = 0; worker < sleepers_.size(); ++worker) {
    if (traits_[worker].is_device || !std::exchange(sleepers_[worker].is_asleep, false)) continue;
    --idle_cpu_threads_;
    return &sleepers_[worker];
  }
  return nullptr;
}

/// Wakes one CPU worker, which wakes the next if work is left, and every device, since a device may decline.
void DeadlineQueue::wake_workers(std::unique_lock<std::mutex>& lock) {
  bool has_cpu_work = false;
  for (size_t worker = 0; worker < sleepers_.size(); ++worker) {
    const bool is_device = traits_[worker].is_device;
    if ((has_cpu_work && !is_device) || !sleepers_[worker].is_asleep || !scheduler_.may_have_work_for(worker))
      continue;
    if (is_device) sleepers_[worker].wake.notify_one();
    has_cpu_work = has_cpu_work || !is_device;
  }
  Sleeper* const on_cpu = has_cpu_work && scheduler_.needs_cpu_threads() ? claim_cpu_thread() : nullptr;
  lock.unlock();
  if (on_cpu != nullptr) on_cpu->wake.notify_one();
}

/// A valid job lets the one that is held behind it run. After any other verdict, those held stay unchecked.
void DeadlineQueue::answer(JobNumber number, Verdict verdict, SteadyTime now) {
  for (; number >= released_; verdict = Verdict::unchecked) {
    answers_[number & (answers_.size() - 1)].store((number + 1) << 8 | static_cast<uint8_t>(verdict),
                                                   std::memory_order_release);
    if (++number == published_ || !slot_of(number).about.is_held) return;
    if (verdict != Verdict::valid) continue;
    WaitingJob freed = slot_of(number).about;
    freed.queued = now;
    return scheduler_.add(freed);
  }
}

std::optional<Verdict> DeadlineQueue::verdict(JobNumber number) const {
  const uint64_t answer = answers_[number & (answers_.size() - 1)].load(std::memory_order_acquire);
  if (answer >> 8 != number + 1) return std::nullopt;
  return static_cast<Verdict>(answer & 0xff);
}

void DeadlineQueue::release_before(JobNumber end) {
  if (end <= released_) return;
  std::unique_lock lock(mutex_);
  scheduler_.release_before(released_ = end);
  worker_done_.wait(lock, [&] {
    return std::ranges::all_of(sleepers_, [&](const Sleeper& worker) { return worker.copies_from >= end; });
  });
}

void DeadlineQueue::signal_answers(size_t worker) {
  if (!traits_[worker].is_owner && !std::exchange(is_signalled_, true)) eventfd_write(answered_.get(), 1);
}

bool DeadlineQueue::has_turn_for(size_t worker) const {
  const std::scoped_lock lock(mutex_);
  return scheduler_.has_turn_for(worker, clock_());
}

void DeadlineQueue::share(size_t count, const std::function<void(size_t)>& task) {
  Errand errand{task, count};
  std::unique_lock lock(mutex_);
  errand_ = &errand;
  run_errand(errand, lock);
  errand_ = nullptr;
  worker_done_.wait(lock, [&] { return errand.helpers == 0; });
  if (errand.failure) std::rethrow_exception(errand.failure);
}

void DeadlineQueue::run_errand(Errand& errand, std::unique_lock<std::mutex>& lock) {
  std::array<Sleeper*, 2> woken{};
  for (size_t i = 0; i < woken.size() && errand.next + 1 + i < errand.count; ++i)
    woken[i] = claim_cpu_thread();
  lock.unlock();
  for (Sleeper* helper : woken) {
    if (helper != nullptr) helper->wake.notify_one();
  }
  std::exception_ptr failure;
  try {
    for (size_t number = 0; (number = errand.next++) < errand.count;) errand.task(number);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  if (failure) errand.failure = failure;
}

Duration DeadlineQueue::scheduling_time() const {
  const std::scoped_lock lock(mutex_);
  return scheduling_time_;
}

WorkerAccount DeadlineQueue::account_of(size_t worker) const {
  const std::scoped_lock lock(mutex_);
  return scheduler_.account_of(worker);
}

bool DeadlineQueue::workers_respond() {
  const std::scoped_lock lock(mutex_);
  bool all_present = true;
  for (size_t worker = 0; worker < sleepers_.size(); ++worker) {
    if (traits_[worker].is_device || traits_[worker].is_owner) continue;
    all_present = std::exchange(sleepers_[worker].is_present, false) && all_present;
    sleepers_[worker].wake.notify_one();
  }
  return all_present;
}

void DeadlineQueue::close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  scheduler_.on_failure = nullptr;
  for (Sleeper& sleeper : sleepers_) sleeper.wake.notify_one();
  lock.unlock();
  release_before(published_);
}

bool DeadlineQueue::wait_for_exit(size_t worker, Duration limit) {
  std::unique_lock lock(mutex_);
  return worker_done_.wait_for(lock, limit, [&] { return sleepers_[worker].has_left; });
}

Scheduler::Turn DeadlineQueue::wait_for_turn(size_t worker, Jobs& jobs, bool may_sleep) {
  Sleeper& sleeper = sleepers_[worker];
  const bool is_device = traits_[worker].is_device;
  std::unique_lock lock(mutex_);
  while (!closed_ && scheduler_.account_of(worker).failure.empty()) {
    sleeper.is_present = true;
    if (Errand* const errand = errand_; errand != nullptr && !is_device && errand->next < errand->count) {
      ++errand->helpers;
      run_errand(*errand, lock);
      if (--errand->helpers == 0) worker_done_.notify_all();
      continue;
    }

    Scheduler::Turn turn{};
    {
      const StageTimer timer(scheduling_time_);
      const SteadyTime now = clock_();
      if (review(now)) signal_answers(worker);
      turn = scheduler_.start_turn(worker, now);
    }
    if (turn == Scheduler::Turn::verify) copy_batch(worker, jobs, lock);
    if (turn != Scheduler::Turn::rest || !may_sleep) return turn;

    sleeper.is_asleep = true;
    if (!is_device) ++idle_cpu_threads_;
    sleeper.wake.wait(lock);
    if (std::exchange(sleeper.is_asleep, false) && !is_device) --idle_cpu_threads_;
  }
  sleeper.has_left = may_sleep;
  worker_done_.notify_all();
  return Scheduler::Turn::rest;
}

void DeadlineQueue::copy_batch(size_t worker, Jobs& jobs, std::unique_lock<std::mutex>& lock) {
  const Scheduler::Batch& batch = scheduler_.batch_of(worker);
  JobNumber& copies_from = sleepers_[worker].copies_from;
  for (const std::vector<WaitingJob>& run : batch) {
    for (const WaitingJob& job : run) copies_from = std::min(copies_from, job.number);
  }
  wake_workers(lock);

  const auto finish = [&] {
    lock.lock();
    if (std::exchange(copies_from, UINT64_MAX) < released_) worker_done_.notify_all();
  };
  try {
    const StageTimer timer(sleepers_[worker].copying_time);
    constexpr size_t lead = 4;
    for (JobKind kind = 0; kind < job_kinds; ++kind) {
      const std::vector<WaitingJob>& run = batch[kind];
      for (size_t i = 0; i < run.size(); ++i) {
        if (i + lead < run.size()) prefetch(slot_of(run[i + lead].number).job, sizeof(crypto::EcdsaJob));
        jobs[kind].add(*slot_of(run[i].number).job);
      }
      if (!run.empty()) jobs[kind].copy_data();
    }
  } catch (...) {
    finish();
    throw;
  }
  finish();
}

void DeadlineQueue::end_verifying(size_t worker, const ByKind<Scheduler::Result>& results) {
  const SteadyTime now = clock_();
  const std::scoped_lock lock(mutex_);
  {
    const StageTimer timer(scheduling_time_);
    if (!scheduler_.end_verifying(worker, results)) return;
    for (JobKind kind = 0; kind < job_kinds; ++kind) {
      const std::vector<WaitingJob>& run = scheduler_.batch_of(worker)[kind];
      for (size_t i = 0; i < run.size(); ++i) answer(run[i].number, results[kind].verdicts[i], now);
    }
  }
  signal_answers(worker);
}

void DeadlineQueue::end_maintaining(size_t worker, crypto::Maintenance done) {
  const std::scoped_lock lock(mutex_);
  scheduler_.end_maintaining(worker, clock_(), done);
}

/// The owner's next publish() wakes the remaining workers, or sheds the jobs if no CPU worker is left.
void DeadlineQueue::fail(size_t worker, const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  scheduler_.fail(worker, clock_(), reason);
  signal_answers(worker);
}

}  // namespace v2xauth::pipeline

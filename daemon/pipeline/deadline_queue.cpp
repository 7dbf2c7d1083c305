#include "pipeline/deadline_queue.hpp"

#include <sys/eventfd.h>

#include "base/error.hpp"

namespace v2xauth::pipeline {

DeadlineQueue::DeadlineQueue(size_t capacity)
    : entries_(capacity), answers_(capacity), answered_(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) {
  if (!answered_) throw_errno("cannot create an eventfd");
}

void DeadlineQueue::push(const crypto::EcdsaJob& job, SteadyTime deadline) {
  entries_[next_++ % entries_.size()] = {job, deadline};
}

void DeadlineQueue::publish() {
  if (unpublished() == 0) return;
  const std::scoped_lock lock(mutex_);
  published_ = next_;
  wake_workers();
}

void DeadlineQueue::wake_workers() {
  const size_t waiting = published_ - taken_;
  if (waiting >= smallest_backlog_wanted_) backlog_.notify_all();
  if (waiting > 0) any_job_.notify_one();
}

std::optional<crypto::Verdict> DeadlineQueue::verdict(Ticket ticket) const {
  const uint64_t answer = answers_[ticket % answers_.size()].load(std::memory_order_acquire);
  if (answer >> 8 != ticket + 1) return std::nullopt;
  return static_cast<crypto::Verdict>(answer & 0xff);
}

void DeadlineQueue::release_before(Ticket end) {
  if (end <= released_) return;
  const std::scoped_lock lock(mutex_);
  released_ = end;
  taken_ = std::max(taken_, end);
}

void DeadlineQueue::clear_answer_signal() {
  eventfd_t count = 0;
  eventfd_read(answered_.get(), &count);
}

void DeadlineQueue::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  any_job_.notify_all();
  backlog_.notify_all();
}

bool DeadlineQueue::take(Batch& batch, size_t at_least, size_t at_most) {
  batch.jobs.clear();
  batch.deadlines.clear();
  std::unique_lock lock(mutex_);
  if (at_least > 1) smallest_backlog_wanted_ = std::min(smallest_backlog_wanted_, at_least);
  (at_least > 1 ? backlog_ : any_job_).wait(lock, [&] { return closed_ || published_ - taken_ >= at_least; });
  if (closed_) return false;

  batch.first = taken_;
  for (; taken_ < published_ && batch.jobs.size() < at_most; ++taken_) {
    const Entry& entry = entries_[taken_ % entries_.size()];
    batch.jobs.push_back(entry.job);
    batch.deadlines.push_back(entry.deadline);
  }
  wake_workers();
  return true;
}

void DeadlineQueue::answer(Ticket first, std::span<const crypto::Verdict> verdicts) {
  {
    const std::scoped_lock lock(mutex_);
    for (size_t i = 0; i < verdicts.size(); ++i) {
      const uint64_t answer = (first + i + 1) << 8 | static_cast<uint8_t>(verdicts[i]);
      std::atomic<uint64_t>& cell = answers_[(first + i) % answers_.size()];
      if (cell.load(std::memory_order_relaxed) < answer) cell.store(answer, std::memory_order_release);
    }
  }
  eventfd_write(answered_.get(), 1);
}

}  // namespace v2xauth::pipeline

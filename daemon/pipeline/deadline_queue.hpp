#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "base/files.hpp"
#include "base/time.hpp"
#include "crypto/job.hpp"

namespace v2xauth::pipeline {

/// Carries jobs from the one thread that owns the packets to the workers, and verdicts back.
///
/// Jobs are numbered by tickets and lie in a ring: released <= taken <= published <= next, with at most
/// `capacity` from released to next. Workers copy jobs out, so the owner can release a ticket at its
/// deadline without waiting for a worker that is stuck. Locks are taken for each batch, not for each job.
class DeadlineQueue {
 public:
  using Ticket = uint64_t;

  struct Batch {
    Ticket first = 0;
    std::vector<crypto::EcdsaJob> jobs;
    std::vector<SteadyTime> deadlines;
  };

  explicit DeadlineQueue(size_t capacity);

  // For the owner.
  size_t room() const { return entries_.size() - (next_ - released_); }
  size_t unpublished() const { return next_ - published_; }
  Ticket next_ticket() const { return next_; }
  /// Needs room. Workers see the job after publish().
  void push(const crypto::EcdsaJob& job, SteadyTime deadline);
  void publish();
  /// Absent until a worker has answered. The answer is `unchecked` if the worker had no time.
  std::optional<crypto::Verdict> verdict(Ticket ticket) const;
  /// The owner has no more use for the published tickets below `end`, answered or not.
  void release_before(Ticket end);
  /// Readable when there are answers since clear_answer_signal().
  int answer_descriptor() const { return answered_.get(); }
  void clear_answer_signal();
  /// Makes take() return false from now on.
  void close();

  // For workers.
  /// Sleeps until `at_least` jobs wait, and takes up to `at_most`. Returns false once the queue is closed.
  bool take(Batch& batch, size_t at_least, size_t at_most);
  void answer(Ticket first, std::span<const crypto::Verdict> verdicts);

 private:
  struct Entry {
    crypto::EcdsaJob job;
    SteadyTime deadline;
  };

  /// With the lock held.
  void wake_workers();

  std::vector<Entry> entries_;
  /// (ticket + 1) * 256 + verdict. It only grows, so a late answer cannot pass for a newer ticket's.
  std::vector<std::atomic<uint64_t>> answers_;
  FileDescriptor answered_;
  Ticket next_ = 0;
  Ticket released_ = 0;

  std::mutex mutex_;
  std::condition_variable any_job_;
  std::condition_variable backlog_;
  size_t smallest_backlog_wanted_ = SIZE_MAX;
  Ticket published_ = 0;  // Only the owner writes it.
  Ticket taken_ = 0;
  bool closed_ = false;
};

}  // namespace v2xauth::pipeline

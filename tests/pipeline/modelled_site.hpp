#pragma once

#include <deque>
#include <memory>

#include "crypto/backend.hpp"
#include "pipeline/queue/scheduler.hpp"

namespace v2xauth::test {

using pipeline::Duration;

/// A back end that takes no real time.
struct Model {
  enum class Fault : uint8_t { none, fails, hangs, accepts_all, refuses_all, refuses_first_seen };

  bool is_device = false;
  Duration launch{};
  Duration per_known_key{};
  size_t largest_batch = 256;
  Fault fault = Fault::none;
  Duration fault_from{};

  /// With full batches of known keys.
  double jobs_per_second() const;
};

struct Stream {
  double per_second = 0;
  uint16_t source = 0;
  pipeline::Rank rank = pipeline::Rank::proven;
  pipeline::JobKind kind = crypto::kind_of(Curve::nist_p256, true);
  /// Every so many jobs, one is forged.
  uint64_t forged_every = 10;
  Duration until = Duration::max();
  bool has_trusted_key = true;
  uint32_t host = 0;
  /// Each job comes from a new address.
  bool changes_host = false;
};

/// Of the jobs that arrived after the warm-up.
struct Tally {
  uint64_t offered = 0;
  uint64_t in_time = 0;
  /// Work that was done in vain.
  uint64_t late = 0;
  Duration slowest{};

  double share_in_time() const { return static_cast<double>(in_time) / static_cast<double>(offered); }
};

/// The real scheduler and spot checks on a manual clock, between modelled traffic and modelled back ends.
/// Jobs have 100 ms. A wrong verdict, or a job with two, fails the test.
class ModelledSite {
 public:
  explicit ModelledSite(const std::vector<Model>& models, double cpu_share = 1, double gpu_share = 1);

  /// One tally for each stream. Traffic lasts for `warm_up` and then `length`.
  std::vector<Tally> run(const std::vector<Stream>& streams, Duration warm_up, Duration length);
  const pipeline::WorkerAccount& account(size_t worker) const { return scheduler_.account_of(worker); }

 private:
  struct Worker {
    std::unique_ptr<crypto::Backend> backend;
    pipeline::Scheduler::Turn turn = pipeline::Scheduler::Turn::rest;
    SteadyTime until;
    pipeline::ByKind<pipeline::Scheduler::Result> results;
    std::string failure;
  };
  struct Job {
    SteadyTime arrival;
    Tally* tally;
    bool is_good;
    bool is_answered = false;
  };

  void start_turn(size_t index);
  void end_turn(size_t index);

  SteadyTime now_;
  /// Where a modelled back end notes how long its call has taken.
  Duration taken_{};
  pipeline::Scheduler scheduler_;
  std::vector<Worker> workers_;
  std::deque<Job> jobs_;
};

}  // namespace v2xauth::test

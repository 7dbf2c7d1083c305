#include "tests/pipeline/modelled_site.hpp"

#include "base/error.hpp"
#include "gpu/gpu_backend.hpp"
#include "gpu/known_answers.hpp"
#include "pipeline/queue/workers.hpp"
#include "tests/support/catch.hpp"

namespace v2xauth::test {
namespace {

using namespace std::chrono_literals;
using crypto::EcdsaJob;
using crypto::Verdict;
using Turn = pipeline::Scheduler::Turn;

constexpr Duration expiry = 100ms;
constexpr Duration model_step = 20us;
constexpr int first_seen_cost = 6;

/// A modelled job has no r. It is good if its digest is zero, and s says whether its key is known.
EcdsaJob modelled_job(pipeline::JobKind kind, bool is_good) {
  const Curve curve = crypto::curve_of(kind);
  return {.key = {.curve = curve},
          .digest = {static_cast<uint8_t>(is_good ? 0 : 1)},
          .s = {static_cast<uint8_t>(kind == crypto::kind_of(curve, true) ? 0 : 1)}};
}

class ModelledBackend final : public crypto::Backend {
 public:
  ModelledBackend(const Model& model, const SteadyTime& now, Duration& taken)
      : model_(model), now_(now), taken_(taken) {}

  std::string_view name() const override { return "model"; }
  std::string description() const override { return "model"; }
  size_t best_batch() const override { return model_.largest_batch; }
  bool is_device() const override { return model_.is_device; }
  bool handles(Curve curve) const override { return !model_.is_device || !has_384_bits(curve); }

  void verify(std::span<const EcdsaJob> jobs, std::span<Verdict> verdicts) override {
    using Fault = Model::Fault;
    const Fault fault = now_.time_since_epoch() >= model_.fault_from ? model_.fault : Fault::none;
    taken_ = fault == Fault::hangs ? 1h : model_.launch;
    if (fault == Fault::fails) throw Error("it caught fire");
    for (size_t i = 0; i < jobs.size(); ++i) {
      if (!handles(jobs[i].key.curve)) throw std::logic_error("a device got a curve that it does not handle");
      const bool is_modelled = jobs[i].r == crypto::CurveNumber{};
      taken_ += model_.per_known_key * (is_modelled && jobs[i].s[0] != 0 ? first_seen_cost : 1);
      const bool is_good = is_modelled ? jobs[i].digest == crypto::CurveNumber{} : is_known_good(jobs[i]);
      const bool refuses =
          fault == Fault::refuses_all || (fault == Fault::refuses_first_seen && !jobs[i].has_trusted_key);
      verdicts[i] = crypto::verdict_of(fault == Fault::accepts_all || (is_good && !refuses));
    }
  }

 private:
  bool is_known_good(const EcdsaJob& job) const {
    return std::ranges::any_of(known_, [&](const gpu::KnownAnswer& known) {
      return known.verdict == Verdict::valid && known.job.digest == job.digest && known.job.key == job.key;
    });
  }

  Model model_;
  const SteadyTime& now_;
  Duration& taken_;
  std::vector<gpu::KnownAnswer> known_ = gpu::known_answers();
};

std::unique_ptr<crypto::Backend> make_backend(const Model& model, const SteadyTime& now, Duration& taken) {
  auto backend = std::make_unique<ModelledBackend>(model, now, taken);
  if (model.is_device) return gpu::with_spot_checks(std::move(backend));
  return backend;
}

std::vector<pipeline::WorkerTraits> traits_of(const std::vector<Model>& models, const SteadyTime& now,
                                              Duration& taken) {
  std::vector<pipeline::WorkerTraits> traits;
  traits.reserve(models.size());
  for (const Model& model : models) traits.push_back(pipeline::traits_of(*make_backend(model, now, taken)));
  return traits;
}

}  // namespace

double Model::jobs_per_second() const {
  return static_cast<double>(largest_batch) /
         in_seconds(launch + static_cast<int64_t>(largest_batch) * per_known_key);
}

ModelledSite::ModelledSite(const std::vector<Model>& models, double cpu_share, double gpu_share)
    : scheduler_(traits_of(models, now_, taken_), {100ms, cpu_share, gpu_share}) {
  for (const Model& model : models) workers_.push_back({make_backend(model, now_, taken_)});
}

std::vector<Tally> ModelledSite::run(const std::vector<Stream>& streams, Duration warm_up, Duration length) {
  std::vector<Tally> tallies(streams.size());
  std::vector<uint64_t> sent(streams.size());
  std::vector<pipeline::JobNumber> shed;
  for (Duration time{}; time < warm_up + length + expiry; now_ = SteadyTime(time += model_step)) {
    for (size_t i = 0; i < streams.size() && time < warm_up + length; ++i) {
      const Stream& stream = streams[i];
      for (; static_cast<double>(sent[i]) < in_seconds(std::min(time, stream.until)) * stream.per_second;
           ++sent[i]) {
        scheduler_.add({jobs_.size(), now_ + expiry, now_, stream.source, stream.rank, stream.kind,
                        stream.has_trusted_key, false,
                        stream.host + (stream.changes_host ? static_cast<uint32_t>(sent[i]) : 0)});
        jobs_.push_back({now_, time >= warm_up ? &tallies[i] : nullptr, sent[i] % stream.forged_every != 0});
        if (time >= warm_up) ++tallies[i].offered;
      }
    }
    scheduler_.review(now_, false, shed);
    for (size_t index = 0; index < workers_.size(); ++index) {
      // A turn starts when the last one ends, which can be between two steps.
      if (workers_[index].turn == Turn::rest) workers_[index].until = now_;
      while (workers_[index].until <= now_) {
        end_turn(index);
        start_turn(index);
        if (workers_[index].turn == Turn::rest) break;
      }
    }
  }
  CHECK(std::ranges::none_of(shed, [&](pipeline::JobNumber number) { return jobs_[number].is_answered; }));
  return tallies;
}

void ModelledSite::start_turn(size_t index) {
  Worker& worker = workers_[index];
  worker.turn = scheduler_.start_turn(index, now_);
  for (pipeline::JobKind kind = 0; kind < pipeline::job_kinds && worker.turn == Turn::verify; ++kind) {
    std::vector<EcdsaJob> run;
    for (const pipeline::WaitingJob& job : scheduler_.batch_of(index)[kind])
      run.push_back(modelled_job(kind, jobs_[job.number].is_good));
    if (run.empty()) continue;
    worker.results[kind].verdicts.assign(run.size(), Verdict::unchecked);
    try {
      worker.backend->verify(run, worker.results[kind].verdicts);
    } catch (const Error& error) {
      worker.failure = error.what();
    }
    worker.until += worker.results[kind].taken = taken_;
  }
}

void ModelledSite::end_turn(size_t index) {
  Worker& worker = workers_[index];
  if (worker.turn == Turn::maintain) scheduler_.end_maintaining(index, now_, crypto::Maintenance::none);
  if (worker.turn != Turn::verify) return;
  if (!worker.failure.empty()) return scheduler_.fail(index, now_, worker.failure);
  if (!scheduler_.end_verifying(index, worker.results)) return;
  for (pipeline::JobKind kind = 0; kind < pipeline::job_kinds; ++kind) {
    const std::vector<pipeline::WaitingJob>& run = scheduler_.batch_of(index)[kind];
    for (size_t i = 0; i < run.size(); ++i) {
      Job& job = jobs_[run[i].number];
      if (std::exchange(job.is_answered, true) ||
          worker.results[kind].verdicts[i] != crypto::verdict_of(job.is_good))
        FAIL("job " << run[i].number << " got a wrong or a second verdict");
      if (job.tally == nullptr) continue;
      ++(now_ - job.arrival <= expiry ? job.tally->in_time : job.tally->late);
      job.tally->slowest = std::max(job.tally->slowest, now_ - job.arrival);
    }
  }
}

}  // namespace v2xauth::test

#include "gpu/spot_checks.hpp"

#include <random>
#include <utility>

#include "base/error.hpp"
#include "gpu/known_answers.hpp"

namespace v2xauth::gpu {
namespace {

using crypto::EcdsaJob;
using crypto::Verdict;

class SpotChecked final : public crypto::Backend {
 public:
  explicit SpotChecked(std::unique_ptr<crypto::Backend> device) : device_(std::move(device)) {
    std::random_device entropy;
    std::seed_seq seed = {entropy(), entropy(), entropy(), entropy()};
    random_.seed(seed);
    for (const KnownAnswer& known : known_answers()) {
      if (known.verdict == Verdict::valid) good_jobs_.at(index_of(known.job.key.curve)).push_back(known.job);
    }
  }

  std::string_view name() const override { return device_->name(); }
  std::string description() const override { return device_->description(); }
  size_t best_batch() const override { return device_->best_batch() - checks; }
  bool is_device() const override { return true; }
  bool handles(Curve curve) const override {
    return device_->handles(curve) && !good_jobs_.at(index_of(curve)).empty();
  }
  crypto::Chore maintain() override { return device_->maintain(); }

  void verify(std::span<const EcdsaJob> jobs, std::span<Verdict> verdicts) override {
    if (jobs.empty()) return;
    const EcdsaJob spoiled = with_another_digest(jobs[random_() % jobs.size()]);
    const std::vector<EcdsaJob>& good = good_jobs_.at(index_of(spoiled.key.curve));
    mixed_.assign(jobs.begin(), jobs.end());
    const size_t spoiled_place = mix_in(spoiled);
    const size_t good_place = mix_in(good[random_() % good.size()]);
    // A job without a table costs the device a further, slow kernel, unless the batch has one anyway.
    EcdsaJob first_seen = good[random_() % good.size()];
    first_seen.is_vouched_for =
        ++batches_ % batches_per_first_seen != 0 && std::ranges::all_of(jobs, &EcdsaJob::is_vouched_for);
    const size_t first_seen_place = mix_in(first_seen);

    answers_.assign(mixed_.size(), Verdict::unchecked);
    device_->verify(mixed_, answers_);
    const Verdict on_first_seen = take_out(first_seen_place);
    const Verdict on_good = take_out(good_place);
    if (take_out(spoiled_place) == Verdict::valid)
      throw Error("the device accepted a signature that is known to be bad");
    if (on_good != Verdict::valid || on_first_seen != Verdict::valid)
      throw Error("the device refused a signature that is known to be good");
    std::ranges::copy(answers_, verdicts.begin());
  }

 private:
  static constexpr size_t checks = 3;
  static constexpr uint64_t batches_per_first_seen = 8;

  /// A signer who could foresee the digest could sign it, and so have a sound device set aside.
  EcdsaJob with_another_digest(EcdsaJob job) {
    const uint64_t change = random_() | 1;
    for (size_t i = 0; i < sizeof change; ++i) job.digest[8 + i] ^= static_cast<uint8_t>(change >> 8 * i);
    return job;
  }

  /// The job that had the place moves to the end.
  size_t mix_in(const EcdsaJob& job) {
    mixed_.push_back(job);
    const size_t place = random_() % mixed_.size();
    std::swap(mixed_[place], mixed_.back());
    return place;
  }

  /// Undoes the last mix_in() among the answers.
  Verdict take_out(size_t place) {
    const Verdict answer = std::exchange(answers_[place], answers_.back());
    answers_.pop_back();
    return answer;
  }

  std::unique_ptr<crypto::Backend> device_;
  std::mt19937_64 random_;  // NOLINT(cert-msc32-c,cert-msc51-cpp): the constructor seeds it.
  std::array<std::vector<EcdsaJob>, all_curves.size()> good_jobs_;
  uint64_t batches_ = 0;
  std::vector<EcdsaJob> mixed_;
  std::vector<Verdict> answers_;
};

}  // namespace

std::unique_ptr<crypto::Backend> with_spot_checks(std::unique_ptr<crypto::Backend> device) {
  return std::make_unique<SpotChecked>(std::move(device));
}

}  // namespace v2xauth::gpu

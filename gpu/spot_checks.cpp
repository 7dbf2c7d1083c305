#include <deque>
#include <random>
#include <utility>

#include "base/error.hpp"
#include "gpu/gpu_backend.hpp"
#include "gpu/known_answers.hpp"

namespace v2xauth::gpu {
namespace {

using crypto::DkemaJob;
using crypto::EcdsaJob;
using crypto::HmacJob;
using crypto::RapidJob;
using crypto::RsaJob;
using crypto::Verdict;

/// A batch with spot-check jobs mixed in. It works in the caller's vectors, since a batch can be very large.
template <class Job>
struct Mixture {
  /// Inserts the job at a random index. The job that was there moves to the end.
  void mix_in(const Job& job, uint64_t random) {
    jobs.push_back(job);
    answers.push_back(Verdict::unchecked);
    std::swap(jobs[places.at(mixed_in++) = random % jobs.size()], jobs.back());
  }

  /// Undoes the last mix_in(), and returns the answer to that job.
  Verdict take_out() {
    const size_t place = places.at(--mixed_in);
    const Verdict answer = std::exchange(answers[place], answers.back());
    std::swap(jobs[place], jobs.back());
    jobs.pop_back();
    answers.pop_back();
    return answer;
  }

  std::vector<Job>& jobs;
  std::vector<Verdict>& answers;
  std::array<size_t, 3> places{};
  size_t mixed_in = 0;
};

class SpotChecked final : public crypto::Backend, crypto::KeyedVerifier {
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
  size_t batches_in_flight() const override { return device_->batches_in_flight(); }
  double jobs_per_second() const override { return device_->jobs_per_second(); }
  bool is_device() const override { return true; }
  bool handles(Curve curve) const override {
    return device_->handles(curve) && !good_jobs_.at(index_of(curve)).empty();
  }
  crypto::Maintenance maintain() override { return device_->maintain(); }

  crypto::KeyedVerifier* keyed() override { return device_->keyed() != nullptr ? this : nullptr; }
  bool takes_secrets() const override { return device_->keyed()->takes_secrets(); }
  bool takes_rapid() const override { return device_->keyed()->takes_rapid(); }

  void verify(std::span<const EcdsaJob> jobs, std::span<Verdict> verdicts) override {
    if (jobs.empty()) return;
    std::vector<EcdsaJob> copies(jobs.begin(), jobs.end());
    std::vector<Verdict> answers(jobs.size());
    Mixture<EcdsaJob> mixture = mix(copies, answers);
    device_->verify(copies, answers);
    check(mixture);
    std::ranges::copy(answers, verdicts.begin());
  }

  void submit(std::vector<EcdsaJob>& jobs, std::vector<Verdict>& verdicts) override {
    in_flight_.push_back(mix(jobs, verdicts));
    device_->submit(jobs, verdicts);
  }

  void collect() override {
    device_->collect();
    check(in_flight_.front());
    in_flight_.pop_front();
  }

  void verify(std::span<const RapidJob> jobs, std::span<Verdict> verdicts) override {
    if (jobs.empty()) return;
    RapidJob spoiled = any_of(jobs);
    spoil(spoiled.token.data());
    // The good job has the same key size, because another size would cost another launch.
    const std::vector<RapidJob>& good = good_keyed_jobs().rapid;
    verify_keyed(jobs, verdicts, spoiled, good.at(good[0].data.size() == spoiled.data.size() ? 0 : 1));
  }

  void verify(std::span<const HmacJob> jobs, std::span<Verdict> verdicts) override {
    if (jobs.empty()) return;
    HmacJob spoiled = any_of(jobs);
    spoil(spoiled.tag.data());
    spoiled.tag_size = std::max<uint8_t>(spoiled.tag_size, 8);
    verify_keyed(jobs, verdicts, spoiled, any_of(good_keyed_jobs().hmac));
  }

  void verify(std::span<const DkemaJob> jobs, std::span<Verdict> verdicts) override {
    if (jobs.empty()) return;
    DkemaJob spoiled = any_of(jobs);
    spoil(spoiled.nonce.data());
    verify_keyed(jobs, verdicts, spoiled, any_of(good_keyed_jobs().dkema));
  }

  void verify(std::span<const RsaJob> jobs, std::span<Verdict> verdicts) override {
    if (jobs.empty()) return;
    RsaJob spoiled = any_of(jobs);
    spoil(spoiled.digest.bytes.data());
    verify_keyed(jobs, verdicts, spoiled, good_rsa_jobs().at(crypto::rsa::width_index(spoiled)));
  }

 private:
  static constexpr size_t checks = 3;
  static constexpr uint64_t batches_per_first_seen = 8;

  /// Changes eight bytes at random. A signer who could predict the change could sign the result, and so get a
  /// healthy device disabled.
  void spoil(uint8_t* bytes) {
    const uint64_t change = random_() | 1;
    for (size_t i = 0; i < sizeof change; ++i) bytes[i] ^= static_cast<uint8_t>(change >> 8 * i);
  }

  Mixture<EcdsaJob> mix(std::vector<EcdsaJob>& jobs, std::vector<Verdict>& answers) {
    EcdsaJob spoiled = any_of(jobs);
    spoil(&spoiled.digest[8]);
    const std::vector<EcdsaJob>& good = good_jobs_.at(index_of(spoiled.key.curve));
    // A job without a table costs the device a further, slow kernel, unless the batch has one anyway.
    EcdsaJob first_seen = any_of(good);
    first_seen.has_trusted_key = ++batches_ % batches_per_first_seen != 0 && spoiled.has_trusted_key;

    Mixture<EcdsaJob> mixture{jobs, answers};
    for (const EcdsaJob& job : {spoiled, any_of(good), first_seen}) mixture.mix_in(job, random_());
    return mixture;
  }

  static void check(Mixture<EcdsaJob>& mixture) {
    const Verdict on_first_seen = mixture.take_out();
    const Verdict on_good = mixture.take_out();
    require_right(mixture.take_out(), on_good == Verdict::valid && on_first_seen == Verdict::valid);
  }

  template <class Job>
  void verify_keyed(std::span<const Job> jobs, std::span<Verdict> verdicts, const Job& spoiled,
                    const Job& good) {
    std::vector<Job> copies(jobs.begin(), jobs.end());
    std::vector<Verdict> answers(jobs.size());
    Mixture<Job> mixture{copies, answers};
    mixture.mix_in(spoiled, random_());
    mixture.mix_in(good, random_());
    device_->keyed()->verify(std::span<const Job>(copies), answers);
    const Verdict on_good = mixture.take_out();
    require_right(mixture.take_out(), on_good == Verdict::valid);
    std::ranges::copy(answers, verdicts.begin());
  }

  static void require_right(Verdict on_spoiled, bool accepts_the_good) {
    if (on_spoiled == Verdict::valid) throw Error("the device accepted a signature that is known to be bad");
    if (!accepts_the_good) throw Error("the device refused a signature that is known to be good");
  }

  template <class Jobs>
  const typename Jobs::value_type& any_of(const Jobs& jobs) {
    return jobs[random_() % jobs.size()];
  }

  std::unique_ptr<crypto::Backend> device_;
  std::mt19937_64 random_;  // NOLINT(cert-msc32-c,cert-msc51-cpp): the constructor seeds it.
  std::array<std::vector<EcdsaJob>, all_curves.size()> good_jobs_;
  uint64_t batches_ = 0;
  std::deque<Mixture<EcdsaJob>> in_flight_;
};

}  // namespace

std::unique_ptr<crypto::Backend> with_spot_checks(std::unique_ptr<crypto::Backend> device) {
  return std::make_unique<SpotChecked>(std::move(device));
}

}  // namespace v2xauth::gpu

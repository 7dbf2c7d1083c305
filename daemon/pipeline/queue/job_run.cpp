#include "pipeline/queue/job_run.hpp"

#include "base/error.hpp"
#include "crypto/openssl/keyed_verifier.hpp"

namespace v2xauth::pipeline {

JobKind kind_of(const crypto::KeyedJob& job) {
  if (const auto* rapid = std::get_if<crypto::RapidJob>(&job))
    return rapid->key->modulus().bits() == crypto::rsa::key_bits[0] ? rapid_2048_kind : rapid_3072_kind;
  if (const auto* rsa = std::get_if<crypto::RsaJob>(&job))
    return static_cast<JobKind>(first_rsa_kind + crypto::rsa::width_index(*rsa));
  if (std::holds_alternative<crypto::RareKeyJob>(job)) return rare_key_kind;
  return std::holds_alternative<crypto::HmacJob>(job) ? hmac_kind : dkema_kind;
}

void JobRun::clear() {
  if (size_ == 0) return;
  std::apply([](auto&... jobs) { (jobs.clear(), ...); }, jobs_);
  size_ = data_bytes_ = 0;
}

void JobRun::add(const crypto::KeyedJob& job) {
  std::visit(
      [this]<class Job>(const Job& of_its_type) {
        std::get<std::vector<Job>>(jobs_).push_back(of_its_type);
        data_bytes_ += of_its_type.data.size();
      },
      job);
  ++size_;
}

void JobRun::copy_data() {
  if (data_.size() < data_bytes_) data_.resize(data_bytes_);
  uint8_t* next = data_.data();
  for_keyed_jobs([&](auto& jobs) {
    for (auto& job : jobs) {
      std::ranges::copy(job.data, next);
      job.data = {next, job.data.size()};
      next += job.data.size();
    }
  });
}

void JobRun::verify(crypto::Backend& backend, std::span<crypto::Verdict> verdicts) {
  const auto& signatures = std::get<std::vector<crypto::EcdsaJob>>(jobs_);
  if (!signatures.empty()) return backend.verify(signatures, verdicts);
  if (backend.keyed() == nullptr) throw Error("it got jobs of a kind that it cannot do");
  for_keyed_jobs([&]<class Job>(const std::vector<Job>& jobs) {
    if constexpr (std::is_same_v<Job, crypto::RareKeyJob>) {
      std::ranges::transform(jobs, verdicts.begin(), crypto::verify_with_openssl);
    } else if (!jobs.empty()) {
      backend.keyed()->verify(std::span(jobs), verdicts);
    }
  });
}

}  // namespace v2xauth::pipeline

#include "crypto/job_run.hpp"

#include "base/error.hpp"
#include "crypto/openssl/backend.hpp"

namespace v2xauth::crypto {

void JobRun::clear() {
  if (size_ > 0) for_each_type([](auto& jobs) { jobs.clear(); });
  size_ = data_bytes_ = 0;
}

void JobRun::add(const Job& job) {
  std::visit(
      [this]<class Type>(const Type& typed) {
        if constexpr (!std::is_empty_v<Type>) std::get<std::vector<Type>>(jobs_).push_back(typed);
        if constexpr (requires { typed.data; }) data_bytes_ += typed.data.size();
      },
      job);
  ++size_;
}

void JobRun::copy_data() {
  if (data_.size() < data_bytes_) data_.resize(data_bytes_);
  uint8_t* next = data_.data();
  for_each_type([&]<class Type>(std::vector<Type>& jobs) {
    if constexpr (!std::is_same_v<Type, EcdsaJob>) {
      for (Type& job : jobs) {
        std::ranges::copy(job.data, next);
        job.data = {next, job.data.size()};
        next += job.data.size();
      }
    }
  });
}

void JobRun::collect(Backend& backend) const {
  if (!std::get<std::vector<EcdsaJob>>(jobs_).empty()) backend.collect();
}

void JobRun::submit(Backend& backend, std::vector<Verdict>& verdicts) {
  verdicts.assign(size_, Verdict::unchecked);
  for_each_type([&]<class Type>(std::vector<Type>& jobs) {
    if (jobs.empty()) return;
    if constexpr (std::is_same_v<Type, EcdsaJob>) {
      backend.submit(jobs, verdicts);
    } else if constexpr (std::is_same_v<Type, RareKeyJob>) {
      std::ranges::transform(jobs, verdicts.begin(), verify_with_openssl);
    } else {
      if (backend.keyed() == nullptr) throw Error("it got jobs of a kind that it cannot do");
      backend.keyed()->verify(std::span<const Type>(jobs), verdicts);
    }
  });
}

JobKind kind_of(const Job& job, bool has_known_key) {
  if (const auto* ecdsa = std::get_if<EcdsaJob>(&job)) return kind_of(ecdsa->key.curve, has_known_key);
  if (const auto* rapid = std::get_if<RapidJob>(&job))
    return rapid->key->modulus().bits() == rsa::key_bits[0] ? rapid_2048_kind : rapid_3072_kind;
  if (const auto* rsa = std::get_if<RsaJob>(&job))
    return static_cast<JobKind>(first_rsa_kind + rsa::width_index(*rsa));
  if (std::holds_alternative<RareKeyJob>(job)) return rare_key_kind;
  return std::holds_alternative<HmacJob>(job) ? hmac_kind : dkema_kind;
}

bool handles(Backend& backend, JobKind kind) {
  if (kind < ecdsa_kinds) return backend.handles(curve_of(kind));
  const KeyedVerifier* const keyed = backend.keyed();
  if (keyed == nullptr) return false;
  if (kind == rapid_2048_kind || kind == rapid_3072_kind) return keyed->takes_rapid();
  if (kind == hmac_kind || kind == dkema_kind) return keyed->takes_secrets();
  return kind != rare_key_kind || !backend.is_device();
}

}  // namespace v2xauth::crypto

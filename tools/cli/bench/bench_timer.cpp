#include "tools/cli/bench/bench_timer.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "crypto/hash/hash.hpp"
#include "crypto/openssl/backend.hpp"
#include "crypto/openssl/signing_key.hpp"
#include "tools/cli/common/stopwatch.hpp"

namespace v2xauth::cli {
namespace {

using crypto::SigningKey;

/// Each timing takes about this long, which keeps it close in time to OpenSSL's.
constexpr double seconds_per_timing = 0.05;

}  // namespace

BenchTimer::BenchTimer(size_t rounds) : rounds_(rounds), openssl_(crypto::make_openssl_backend()) {}

void BenchTimer::use(Curve curve, Keys keys) {
  const SigningKey issuer = SigningKey::generate(curve);
  std::vector<std::pair<SigningKey, crypto::PublicKey>> signers;
  for (size_t i = 0; i < key_count; ++i) {
    const SigningKey key = SigningKey::generate(curve);
    if (keys == Keys::compressed) {
      signers.emplace_back(key, key.compressed_key());
    } else {
      const Bytes32 factor = crypto::sha256(key.compressed_key().x);
      signers.emplace_back(key.reconstructed(factor, issuer),
                           crypto::implicit_key(key.compressed_key(), factor, issuer.compressed_key()));
    }
  }
  // The other curves take OpenSSL up to 40 times as long to sign with.
  const size_t count = curve == Curve::nist_p256 ? signature_count : signature_count / 8;
  whole_keys_.clear();
  for (const auto& signer : signers) whole_keys_.push_back(signer.first.public_key());
  jobs_.clear();
  for (size_t i = 0; i < count; ++i) {
    const auto& [signing_key, public_key] = signers[i % key_count];
    jobs_.push_back(signing_key.sign(crypto::hash_for(curve, as_bytes(std::to_string(i)))));
    jobs_.back().key = public_key;
  }
  verify(*openssl_, std::span(jobs_).first(key_count));
}

double BenchTimer::warm(crypto::Backend& backend, size_t signatures_each) {
  for (size_t i = 0; i < signatures_each; ++i) verify(backend, std::span(jobs_).first(key_count));
  const double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
  while (backend.maintain() != crypto::Maintenance::none) {
  }
  return (seconds_on(CLOCK_THREAD_CPUTIME_ID) - start) / key_count;
}

BenchRow BenchTimer::measure(const std::string& name, const std::string& work, crypto::Backend& backend,
                             size_t batch) {
  const auto [own, openssl, ratio] = time_in_turn(
      rounds_, [&] { return seconds_each(backend, batch); }, [&] { return openssl_seconds_each(); });
  const std::string description = printable(fmt::format("{}: {}", backend.name(), backend.description()));
  return {name, work, description, batch, own, openssl, ratio};
}

double BenchTimer::seconds_each(crypto::Backend& backend, size_t batch) {
  const clockid_t clock = backend.is_device() ? CLOCK_MONOTONIC : CLOCK_THREAD_CPUTIME_ID;
  // Reading a thread's clock is a system call, which would show in the time of a lone signature.
  const size_t batches_per_reading = std::max<size_t>(1, 16 / batch);
  const auto verify_some = [&] {
    for (size_t i = 0; i < batches_per_reading; ++i, next_job_ += batch) {
      if (next_job_ + batch > jobs_.size()) next_job_ = 0;
      verify(backend, std::span(jobs_).subspan(next_job_, batch));
    }
    return batches_per_reading * batch;
  };
  return seconds_per_item(verify_some, seconds_per_timing, clock);
}

void BenchTimer::verify(crypto::Backend& backend, std::span<const crypto::EcdsaJob> jobs) {
  verdicts_.assign(jobs.size(), crypto::Verdict::unchecked);
  backend.verify(jobs, verdicts_);
  if (std::ranges::any_of(verdicts_,
                          [](crypto::Verdict verdict) { return verdict != crypto::Verdict::valid; }))
    throw Error(fmt::format("the {} back end refused a good signature", backend.name()));
}

}  // namespace v2xauth::cli

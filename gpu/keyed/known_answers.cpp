#include "gpu/known_answers.hpp"

#include <deque>
#include <functional>
#include <numeric>

#include "base/error.hpp"
#include "gpu/keyed/sample_key.hpp"

namespace v2xauth::gpu {
namespace {

using crypto::DkemaJob;
using crypto::HmacJob;
using crypto::RapidJob;
using crypto::RsaJob;
using crypto::Verdict;

struct Samples {
  Samples() {
    for (const size_t bits : crypto::rsa::key_bits) add_signature(SampleKey(bits));
    // Around the ends of blocks, and beyond the 64 key words and 256 rotations of DKEMA.
    for (const size_t length : {1, 7, 8, 32, 33, 200, 2100}) add_macs(length);
  }

  void add_signature(const SampleKey& sample) {
    const crypto::RapidKey::Values values(3, {{0}, {1}});
    RapidJob job{
        .key = std::make_shared<crypto::RapidKey>(sample.modulus_bytes(), crypto::RapidSalt{7}, values),
        .token = {1, 2, 3},
        .entries = {0, 3, 4}};
    crypto::rsa::Number product = job.key->hash_of(job.token);
    for (size_t position = 0; position < values.size(); ++position)
      product = sample.product(product, job.key->hash_of(job.entries[position]));
    Bytes& signature = data.emplace_back(sample.modulus().bytes());
    crypto::rsa::to_big_endian(sample.root_of(product), signature);
    job.data = signature;
    jobs.rapid.push_back(job);
  }

  void add_macs(size_t length) {
    Bytes& message = data.emplace_back(length);
    std::iota(message.begin(), message.end(), length);
    const auto key = std::make_shared<crypto::dkema::Key>(Bytes32{static_cast<uint8_t>(length)});
    HmacJob hmac{.key = {key, &key->sha256}, .head = {9}, .head_size = 48, .tag_size = 12, .data = message};
    hmac.tag = hmac.key->tag(hmac.head, message);
    jobs.hmac.push_back(hmac);
    jobs.dkema.push_back({.key = key, .nonce = {5}, .tag = tag_of(*key, {5}, message), .data = message});
  }

  std::deque<Bytes> data;
  GoodKeyedJobs jobs;
};

/// RSA samples that need no private key: the signature is a power of two, and the modulus is its fifth power
/// minus the padded digest. In Montgomery form, such numbers look like any others.
struct RsaSamples {
  RsaSamples() {
    for (const size_t width : crypto::rsa::widths) {
      const size_t bytes = width / 8;
      Bytes& numbers = data.emplace_back(2 * bytes);
      RsaJob job{.digest = {crypto::HashAlgorithm::sha256}, .exponent = 5, .data = numbers};
      std::iota(job.digest.bytes.begin(), job.digest.bytes.begin() + 32, 0);  // The last byte is odd.
      const crypto::rsa::Limbs padded = crypto::rsa::Operands(job).expected;
      const size_t signature_bit = width / job.exponent;
      for (size_t i = 0; i < bytes; ++i)
        numbers[bytes - 1 - i] = static_cast<uint8_t>(~padded[i / 8] >> i % 8 * 8);
      numbers[bytes - 1] |= 1;
      numbers[0] >>= width - job.exponent * signature_bit;
      numbers[2 * bytes - 1 - signature_bit / 8] = static_cast<uint8_t>(1U << signature_bit % 8);
      jobs.push_back(job);
    }
  }

  std::deque<Bytes> data;
  std::vector<RsaJob> jobs;
};

/// Corrupts a job. The second argument is a writable copy of the job's data.
template <class Job>
using Spoiler = std::function<void(Job&, Bytes&)>;

template <class Job>
void check(crypto::KeyedVerifier& verifier, const std::string& kind, const std::vector<Job>& good,
           std::vector<Spoiler<Job>> spoilers) {
  spoilers.push_back([](Job&, Bytes& data) { data.back() ^= 1; });
  std::vector<Job> jobs = good;
  std::deque<Bytes> copies;
  for (const Spoiler<Job>& spoil : spoilers) {
    for (Job job : good) {
      Bytes& copy = copies.emplace_back(job.data.begin(), job.data.end());
      spoil(job, copy);
      job.data = copy;
      jobs.push_back(job);
    }
  }
  std::vector<Verdict> verdicts(jobs.size());
  verifier.verify(std::span<const Job>(jobs), verdicts);
  for (size_t i = 0; i < jobs.size(); ++i) {
    if (verdicts[i] != crypto::verdict_of(i < good.size()))
      throw Error("it fails its self-test: a " + std::string(i < good.size() ? "good " : "bad ") + kind +
                  " is called " + std::string(name_of(verdicts[i])));
  }
}

}  // namespace

const GoodKeyedJobs& good_keyed_jobs() {
  static const Samples samples;
  return samples.jobs;
}

const std::vector<RsaJob>& good_rsa_jobs() {
  static const RsaSamples samples;
  return samples.jobs;
}

void check_keyed_answers(crypto::KeyedVerifier& verifier) {
  check(verifier, "RSA signature", good_rsa_jobs(),
        {[](RsaJob& job, Bytes&) { job.digest.bytes[0] ^= 1; }, [](RsaJob& job, Bytes&) { job.exponent = 3; },
         [](RsaJob&, Bytes& data) { std::fill(data.begin() + std::ssize(data) / 2, data.end(), 0xff); }});
  if (!verifier.takes_rapid() && !verifier.takes_secrets()) return;
  const GoodKeyedJobs& good = good_keyed_jobs();
  if (verifier.takes_rapid())
    check(verifier, "Rapid signature", good.rapid,
          {[](RapidJob& job, Bytes&) { job.token.back() ^= 1; },
           [](RapidJob& job, Bytes&) { job.entries[0] ^= 1; },
           [](RapidJob& job, Bytes&) { job.entries[2] ^= 1; },
           [](RapidJob&, Bytes& data) { data.assign(data.size(), 0); },
           [](RapidJob&, Bytes& data) { data.assign(data.size(), 0xff); }});
  if (!verifier.takes_secrets()) return;
  check(verifier, "HMAC", good.hmac,
        {[](HmacJob& job, Bytes&) { job.head[0] ^= 1; }, [](HmacJob& job, Bytes&) { job.tag[0] ^= 0x80; },
         [](HmacJob& job, Bytes&) { job.tag[job.tag_size - 1] ^= 1; }});
  check(verifier, "DKEMA tag", good.dkema,
        {[](DkemaJob& job, Bytes&) { job.nonce.back() ^= 1; },
         [](DkemaJob& job, Bytes&) { job.tag.back() ^= 1; },
         [](DkemaJob&, Bytes& data) { data.push_back(0); }});
}

}  // namespace v2xauth::gpu

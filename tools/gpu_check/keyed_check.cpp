#include "tools/gpu_check/checks.hpp"

#include <algorithm>
#include <cstdio>
#include <functional>
#include <random>

#include "base/error.hpp"
#include "base/time.hpp"
#include "crypto/cpu_keyed_verifier.hpp"
#include "crypto/rsa/equation.hpp"
#include "crypto/search/searcher.hpp"
#include "gpu/keyed/sample_key.hpp"
#include "gpu/known_answers.hpp"

namespace v2xauth::gpu_check {
namespace {

using crypto::Verdict;
using crypto::rsa::Number;

/// Times the second of two runs, since the first may include compiling.
template <class Work>
void time(const std::string& what, size_t count, const Work& work) {
  work();
  const SteadyTime start = steady_now();
  work();
  const double seconds = in_seconds(steady_now() - start);
  std::printf("  %-34s %9zu %14.3f %14.0f\n", what.c_str(), count, 1e3 * seconds,
              static_cast<double>(count) / seconds);
}

void print_heading(const char* title) {
  std::printf("\n%s, with packing and copies:\n  %-34s %9s %14s %14s\n", title, "work", "batch",
              "ms per batch", "per second");
}

void require(bool agrees, const std::string& what) {
  if (!agrees) throw Error(what + " differs from the CPU");
}

/// Every eleventh job has one bit flipped.
template <class Job, class FieldOf>
void check_jobs(crypto::KeyedVerifier& device, const std::string& what, std::span<const Job> good,
                size_t batch, const FieldOf& spoiled) {
  std::vector<Job> jobs;
  for (size_t i = 0; i < batch; ++i) jobs.push_back(good[i % good.size()]);
  for (size_t i = 0; i < batch; i += 11)
    std::invoke(spoiled, jobs[i])[i % 12] ^= static_cast<uint8_t>(1U << i % 8);
  std::vector<Verdict> expected(batch);
  std::vector<Verdict> verdicts(batch);
  crypto::CpuKeyedVerifier().verify(std::span<const Job>(jobs), expected);
  time(what, batch, [&] {
    device.verify(std::span<const Job>(jobs), verdicts);
    require(verdicts == expected, what);
  });
}

void check_rapid_signing(crypto::SigningDevice& device, size_t bits, size_t batch) {
  const gpu::SampleKey sample(bits);
  const crypto::RapidKey key(sample.modulus_bytes(), {}, crypto::RapidKey::free_form_values());
  const std::string name = "Rapid " + std::to_string(bits);
  std::vector<Number> hashes;
  std::vector<crypto::RapidEntries> entries;
  for (size_t i = 0; i < batch; ++i) {
    const crypto::RapidToken token = {static_cast<uint8_t>(i), static_cast<uint8_t>(i >> 8)};
    hashes.push_back(key.hash_of(token));
    entries.push_back(key.entries_of(token, {}));
  }

  const auto taker = device.make_root_taker(sample.modulus(), sample.primes());
  std::vector<Number> numbers;
  time(name + ", tokens", batch, [&] { taker->take_roots(numbers = hashes); });
  const crypto::rsa::EquationForm form(sample.modulus(), 1);
  for (size_t i = 0; i < batch; ++i)
    require(
        crypto::rsa::holds({&form, numbers[i].data(), {hashes[i].data()}}, crypto::Instructions::portable),
        "a root");

  // Any numbers will do as the table.
  const auto multiplier = device.make_multiplier(key);
  const auto on_cpu = make_cpu_multiplier(key);
  multiplier->use_table(key.table());
  on_cpu->use_table(key.table());
  time(name + ", free-form signing", batch, [&] { multiplier->multiply(numbers = hashes, entries); });
  on_cpu->multiply(hashes, entries);
  require(numbers == hashes, "a signature");
}

}  // namespace

void check_keyed_verifying(crypto::KeyedVerifier& device, size_t batch) {
  const gpu::GoodKeyedJobs& good = gpu::good_keyed_jobs();
  print_heading("Verifying under keys");
  for (const crypto::RapidJob& job : good.rapid) {
    check_jobs(device, "Rapid " + std::to_string(job.key->modulus().bits()) + ", 3 positions",
               std::span(&job, 1), batch, &crypto::RapidJob::token);
  }
  check_jobs(device, "HMAC, 49 to 2,148 bytes", std::span(good.hmac), batch, &crypto::HmacJob::tag);
  check_jobs(device, "DKEMA, 1 to 2,100 bytes", std::span(good.dkema), batch, &crypto::DkemaJob::tag);
  for (const crypto::RsaJob& job : gpu::good_rsa_jobs()) {
    check_jobs(
        device, "RSA " + std::to_string(8 * job.modulus().size()) + ", exponent 5", std::span(&job, 1), batch,
        [](crypto::RsaJob & copy) -> auto& { return copy.digest.bytes; });
  }
}

void check_search(crypto::search::Searcher& device, uint32_t tries) {
  using crypto::HashAlgorithm;
  print_heading("Searching for CGA modifiers");
  const auto on_cpu = std::move(crypto::search::make_lane_searchers().back());
  for (const HashAlgorithm algorithm : {HashAlgorithm::sha1, HashAlgorithm::sha256, HashAlgorithm::sha512}) {
    for (const auto& [key, bytes] : {std::pair("P-256", 100), std::pair("RSA-2048", 303)}) {
      const std::string what = std::string(name_of(algorithm)) + ", " + key;
      for (const unsigned zero_bits : {1, 8, 12, 20}) {
        const crypto::search::Puzzle puzzle{algorithm, Bytes(bytes, static_cast<uint8_t>(zero_bits)),
                                            zero_bits};
        require(device.find(puzzle, {}, tries) == on_cpu->find(puzzle, {}, tries), what);
      }
      time(what, tries, [&, rest = Bytes(bytes)] { device.find({algorithm, rest, 32}, {}, tries); });
    }
  }
}

void check_signing(crypto::SigningDevice& device, size_t batch, size_t file_bytes) {
  namespace dkema = crypto::dkema;
  print_heading("Signing");
  for (const size_t bits : crypto::rsa::key_bits) check_rapid_signing(device, bits, batch);

  Bytes file(file_bytes);
  std::ranges::generate(
      file, [random = std::minstd_rand(file_bytes)]() mutable { return static_cast<uint8_t>(random()); });
  const dkema::Tables tables = tables_for(dkema::Key({1}), {});
  dkema::Sum expected{};
  absorb(tables, 0, file, expected);
  const auto absorber = device.make_absorber();
  time("DKEMA, bytes of one file", file.size(), [&] {
    dkema::Sum sum{};
    absorber->add(tables, 0, file, sum);
    require(sum == expected, "the sum of a file");
  });
}

}  // namespace v2xauth::gpu_check

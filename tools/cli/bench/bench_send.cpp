#include "tools/cli/bench/bench_timer.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "app/config/config.hpp"
#include "base/error.hpp"
#include "crypto/cpu_keyed_verifier.hpp"
#include "crypto/hash/hash.hpp"
#include "crypto/openssl/backend.hpp"
#include "crypto/openssl/key_pair.hpp"
#include "crypto/search/search.hpp"
#include "crypto/search/searcher.hpp"
#include "io/log.hpp"
#include "schemes/send/cga.hpp"
#include "tools/cli/cga/cga_search.hpp"
#include "tools/cli/common/stopwatch.hpp"
#include "verifier/backends.hpp"

namespace v2xauth::cli {
namespace {

using crypto::HashAlgorithm;
using crypto::Instructions;
using crypto::RsaJob;
using Json = nlohmann::ordered_json;

/// `own` and `peer` each process some items, and return how many.
template <class Own, class Peer>
Comparison compare(size_t rounds, const Own& own, const Peer& peer, bool is_device = false) {
  constexpr double turn_seconds = 0.02;
  peer();  // A warm-up run, which sets up the keys.
  own();
  const clockid_t clock = is_device ? CLOCK_MONOTONIC : CLOCK_THREAD_CPUTIME_ID;
  return time_in_turn(
      rounds, [&] { return seconds_per_item(own, turn_seconds, clock); },
      [&] { return seconds_per_item(peer, turn_seconds); });
}

Json to_json(const Comparison& figures, std::string_view backend) {
  return {{"backend", backend},
          {"seconds_each", figures.seconds_each},
          {"openssl_seconds_each", figures.openssl_seconds_each},
          {"speedup", figures.speedup}};
}

/// Good signatures with SHA-1, under two keys in rotation.
class RsaSignatures {
 public:
  explicit RsaSignatures(size_t bits) {
    const std::string type = "rsa" + std::to_string(bits);
    const std::array keys = {crypto::KeyPair::generate(type), crypto::KeyPair::generate(type)};
    for (size_t i = 0; i < data_.size(); ++i) {
      const crypto::KeyPair& key = keys.at(i % keys.size());
      const Bytes public_key = key.public_der();
      Reader in(public_key);
      append(data_[i], send::read_key_info(in).modulus);
      const Bytes message = {static_cast<uint8_t>(i)};
      const crypto::Digest digest = digest_of(HashAlgorithm::sha1, message);
      append(data_[i], key.sign(digest));
      jobs_.push_back({digest, crypto::rsa::public_exponent, data_[i]});
    }
  }

  /// Returns a function that verifies one batch.
  auto work(crypto::KeyedVerifier& verifier, size_t batch) const {
    std::vector<RsaJob> jobs;
    while (jobs.size() < batch) jobs.push_back(jobs_[jobs.size() % jobs_.size()]);
    return [&verifier, jobs] {
      std::vector<crypto::Verdict> verdicts(jobs.size());
      verifier.verify(std::span(jobs), verdicts);
      if (std::ranges::count(verdicts, crypto::Verdict::valid) != std::ssize(jobs))
        throw Error("a good RSA signature was refused");
      return jobs.size();
    };
  }

 private:
  std::array<Bytes, 16> data_;
  std::vector<RsaJob> jobs_;
};

std::string compare_rsa(size_t rounds, const std::string& backend, Json& json) {
  constexpr size_t batch = 64;
  std::string table = fmt::format(
      "RSA verification on one core, from digest to verdict. OpenSSL keeps its keys set up; we keep "
      "nothing.\n\n"
      "{:<10} {:>6} {:>9} {:>11} {:>9}  {}\n",
      "key", "batch", "us each", "OpenSSL us", "speed-up", "back end");
  const auto openssl = crypto::make_openssl_keyed_verifier();
  const pipeline::Backends devices = verifier::open_device_backends(
      app::load_config({.backend = backend}),
      gpu::KeyedOptions{.takes_secrets = false, .takes_public_keys = false}, io::log::write);
  for (const size_t bits : {1024, 2048, 3072}) {
    const RsaSignatures signatures(bits);
    const auto measure = [&](std::string_view suffix, crypto::KeyedVerifier& verifier, size_t count,
                             std::string_view name) {
      const Comparison figures = compare(rounds, signatures.work(verifier, count),
                                         signatures.work(*openssl, batch), suffix == "_device");
      (json[fmt::format("rsa{}{}", bits, suffix)] = to_json(figures, name))["batch"] = count;
      table +=
          fmt::format("RSA-{:<6} {:>6} {:>9.2f} {:>11.2f} {:>8.2f}x  {}\n", bits, count,
                      1e6 * figures.seconds_each, 1e6 * figures.openssl_seconds_each, figures.speedup, name);
    };
    const bool has_lanes = crypto::this_processor().has(Instructions::ifma);
    const Instructions scalar =
        crypto::this_processor().has(Instructions::mulx) ? Instructions::mulx : Instructions::portable;
    crypto::CpuKeyedVerifier best;
    measure("", best, batch, name_of(has_lanes ? Instructions::ifma : scalar));
    if (bits != 2048) continue;
    crypto::CpuKeyedVerifier without_lanes(scalar);
    if (has_lanes) measure("_mulx", without_lanes, batch, name_of(scalar));
    if (!devices.empty())
      measure("_device", *devices[0]->keyed(), devices[0]->best_batch(),
              devices[0]->description() + ", wall time");
  }
  return table;
}

auto searching(crypto::search::Searcher& searcher, const crypto::search::Puzzle& puzzle, uint32_t count) {
  return [&searcher, &puzzle, count]() -> size_t {
    return searcher.find(puzzle, {}, count).value_or(count - 1) + size_t{1};
  };
}

/// The study of hashes and keys by Cheneau, Boudguiga and Laurent.
std::string compare_searches(size_t rounds, const std::string& backend, Json& json) {
  std::string table = fmt::format(
      "\nThe search for a CGA's modifier on one core, beside a loop over OpenSSL's hash. Sec 2 takes 2^32 "
      "tries on average.\n\n"
      "{:<7} {:<8} {:>13} {:>13} {:>9} {:>9}  {}\n",
      "hash", "key", "million / s", "OpenSSL", "speed-up", "Sec 2, s", "back end");
  const auto openssl = crypto::search::make_openssl_searcher();
  for (const std::string_view key : {"p256", "rsa2048"}) {
    const Bytes public_key = crypto::KeyPair::generate(key).public_der();
    for (const HashAlgorithm hash : send::cga::hash_algorithms) {
      const crypto::search::Puzzle puzzle = send::cga::puzzle_for(public_key, 2, hash);
      const auto measure = [&](std::string_view suffix, crypto::search::Searcher& searcher, uint32_t count) {
        const Comparison figures = compare(rounds, searching(searcher, puzzle, count),
                                           searching(*openssl, puzzle, 1 << 12), suffix == "_device");
        json[fmt::format("{}_{}{}", name_of(hash), key, suffix)] = to_json(figures, searcher.description());
        table += fmt::format("{:<7} {:<8} {:>13.1f} {:>13.1f} {:>8.2f}x {:>9.0f}  {}\n", name_of(hash), key,
                             1e-6 / figures.seconds_each, 1e-6 / figures.openssl_seconds_each,
                             figures.speedup, 0x1p32 * figures.seconds_each, searcher.description());
      };
      const auto fastest = make_fastest_cpu_searcher(puzzle);
      measure("", *fastest, 1 << 14);
      for (const auto& other : crypto::search::make_lane_searchers()) {
        if (hash == HashAlgorithm::sha1 && other->description() == "AVX2" && fastest->description() != "AVX2")
          measure("_avx2", *other, 1 << 14);
      }
      const crypto::search::Searchers devices = open_device_searchers(backend, puzzle);
      if (!devices.empty())
        measure("_device", *devices[0],
                devices[0]->description().ends_with("(not a GPU)") ? 1 << 14 : 1 << 23);
    }
  }
  return table;
}

}  // namespace

std::string bench_send(size_t rounds, const std::string& backend, Json& json) {
  const std::string rsa = compare_rsa(rounds, backend, json["rsa"]);
  return rsa + compare_searches(rounds, backend, json["cga_search"]);
}

}  // namespace v2xauth::cli

#include "tools/cli/bench/bench_timer.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "crypto/cpu_keyed_verifier.hpp"
#include "crypto/openssl/backend.hpp"
#include "crypto/openssl/random.hpp"
#include "tools/cli/bench/bench_signers.hpp"
#include "tools/cli/common/stopwatch.hpp"

namespace v2xauth::cli {
namespace {

using crypto::DkemaJob;
using crypto::HmacJob;
using Json = nlohmann::ordered_json;
/// One time for each round.
using Times = std::vector<double>;

constexpr double seconds_per_turn = 0.03;

/// Table 1 of Singla, Mudgerikar, Papapanagiotou and Yavuz.
std::string compare_signatures(size_t rounds, Json& json) {
  struct Timings {
    Times sign, verify, both;
  };
  const std::vector<NamedContender> all = make_contenders();
  std::vector<Timings> timings(all.size());
  for (size_t round = 0; round < rounds; ++round) {
    for (size_t i = 0; i < all.size(); ++i) {
      Contender& contender = *all[i].contender;
      auto& [sign, verify, both] = timings[i];
      sign.push_back(seconds_per_item([&] { return contender.sign(); },
                                      contender.can_sign_at_length() ? seconds_per_turn : 0));
      verify.push_back(seconds_per_item([&] { return contender.verify(); }, seconds_per_turn));
      both.push_back(sign.back() + verify.back());
    }
  }
  std::string table = fmt::format(
      "Signing and verifying on one core. Rapid Authentication has RSA-2048, and verifies in batches of "
      "64.\n\n"
      "{:<29} {:>9} {:>11} {:>9} {:>9} {:>11} {:>9}\n",
      "work", "sign us", "signed / s", "verify us", "both us", "vs RSA-2048", "vs ECDSA");
  for (size_t i = 0; i < all.size(); ++i) {
    const auto& [sign, verify, both] = timings[i];
    const double over_rsa = speedup(both, timings[0].both);
    const double over_ecdsa = speedup(both, timings[1].both);
    json["signatures"][all[i].name] = {{"sign_seconds", median(sign)},
                                       {"verify_seconds", median(verify)},
                                       {"speedup_over_rsa_2048", over_rsa},
                                       {"speedup_over_ecdsa", over_ecdsa}};
    table += fmt::format("{:<29} {:>9.1f} {:>11.0f} {:>9.1f} {:>9.1f} {:>10.1f}x {:>8.1f}x\n", all[i].label,
                         1e6 * median(sign), 1 / median(sign), 1e6 * median(verify), 1e6 * median(both),
                         over_rsa, over_ecdsa);
  }
  return table;
}

/// Good tags on messages of one size, under four keys in rotation.
struct MacJobs {
  explicit MacJobs(size_t bytes) : data(bytes * std::clamp<size_t>((size_t{1} << 16) / bytes, 1, 64)) {
    crypto::randomise(data);
    std::array<std::shared_ptr<const crypto::dkema::Key>, 4> keys;
    for (auto& key : keys) key = std::make_shared<crypto::dkema::Key>(crypto::random_array<Bytes32>());
    for (size_t i = 0; i < data.size() / bytes; ++i) {
      const auto& key = keys.at(i % keys.size());
      const ByteView message = ByteView(data).subspan(i * bytes, bytes);
      const auto nonce = crypto::random_array<crypto::dkema::Nonce>();
      hmac.push_back({.key = {key, &key->sha256}, .tag = key->sha256.tag(message), .data = message});
      dkema.push_back({key, nonce, tag_of(*key, nonce, message), message});
    }
  }

  Bytes data;
  std::vector<HmacJob> hmac;
  std::vector<DkemaJob> dkema;
};

template <class Job>
double seconds_each(crypto::KeyedVerifier& verifier, const std::vector<Job>& jobs) {
  // Reading a thread's clock is a system call, which would show in the time of short batches.
  const size_t repeats = jobs.size() > 1 ? 16 : 1;
  std::vector<crypto::Verdict> verdicts(jobs.size());
  const double seconds = seconds_per_item(
      [&] {
        for (size_t i = 0; i < repeats; ++i) verifier.verify(std::span(jobs), verdicts);
        return repeats * jobs.size();
      },
      seconds_per_turn);
  if (std::ranges::count(verdicts, crypto::Verdict::valid) != std::ssize(jobs))
    throw Error("a good tag was refused");
  return seconds;
}

template <class Job>
std::string compare_with_hmac(const std::string& mac, const std::vector<Job>& jobs, const MacJobs& all,
                              size_t rounds, Json& entry) {
  crypto::CpuKeyedVerifier cpu;
  const auto openssl = crypto::make_openssl_keyed_verifier();
  const auto [own, peer, ratio] = time_in_turn(
      rounds, [&] { return seconds_each(cpu, jobs); }, [&] { return seconds_each(*openssl, all.hmac); });
  const size_t bytes = jobs[0].data.size();
  entry[std::to_string(bytes)] = {
      {"seconds_each", own}, {"openssl_hmac_seconds_each", peer}, {"speedup", ratio}};
  return fmt::format("{:<12} {:>9} {:>12.3f} {:>9.0f} {:>16.3f} {:>8.2f}x\n", mac, bytes, 1e6 * own,
                     1e-6 * static_cast<double>(bytes) / own, 1e6 * peer, ratio);
}

std::string compare_macs(size_t rounds, Json& json) {
  std::string table = fmt::format(
      "\nChecking tags on one core, beside OpenSSL's HMAC-SHA256 with its keys kept in their contexts.\n\n"
      "{:<12} {:>9} {:>12} {:>9} {:>16} {:>9}\n",
      "MAC", "bytes", "us each", "MB / s", "OpenSSL HMAC us", "speed-up");
  const MacJobs packets(200);
  table += compare_with_hmac("HMAC-SHA256", packets.hmac, packets, rounds, json["hmac"]);
  for (size_t bytes = 64; bytes <= size_t{64} << 20; bytes *= 16) {
    const MacJobs all(bytes);
    table += compare_with_hmac("DKEMA", all.dkema, all, rounds, json["dkema"]);
  }
  return table;
}

}  // namespace

std::string bench_schemes(size_t rounds, Json& json) {
  const std::string signatures = compare_signatures(rounds, json);
  return signatures + compare_macs(rounds, json);
}

}  // namespace v2xauth::cli

#pragma once

#include <nlohmann/json_fwd.hpp>

#include <memory>
#include <string>
#include <vector>

#include "crypto/backend.hpp"

namespace v2xauth::cli {

struct BenchRow {
  std::string name;
  std::string work;
  std::string backend;
  size_t batch;
  double seconds_each;
  double openssl_seconds_each;
  double speedup;
};

/// Times back ends on good signatures, each round beside OpenSSL.
class BenchTimer {
 public:
  static constexpr size_t key_count = 350;
  /// These signatures touch 100 MiB of table entries, which the cache cannot hold from one pass to the next.
  static constexpr size_t signature_count = 32768;
  enum class Keys : uint8_t { compressed, implicit };

  explicit BenchTimer(size_t rounds);

  /// Selects the curve and key form for the calls that follow.
  void use(Curve curve, Keys keys = Keys::compressed);
  /// Verifies that many signatures for each key, and builds the tables. Returns CPU seconds for each build.
  double warm(crypto::Backend& backend, size_t signatures_each);
  BenchRow measure(const std::string& name, const std::string& work, crypto::Backend& backend, size_t batch);
  /// One timing, without OpenSSL. A device is timed on the wall clock, since the thread sleeps meanwhile.
  double seconds_each(crypto::Backend& backend, size_t batch);

  double openssl_seconds_each() { return seconds_each(*openssl_, 16); }
  std::span<const crypto::PublicKey> whole_keys() const { return whole_keys_; }
  size_t rounds() const { return rounds_; }
  std::string peer() const { return openssl_->description(); }

 private:
  void verify(crypto::Backend& backend, std::span<const crypto::EcdsaJob> jobs);

  size_t rounds_;
  std::vector<crypto::EcdsaJob> jobs_;
  std::vector<crypto::PublicKey> whole_keys_;
  size_t next_job_ = 0;
  std::vector<crypto::Verdict> verdicts_;
  std::unique_ptr<crypto::Backend> openssl_;
};

/// Measures Rapid Authentication, HMAC and DKEMA on one core, each round beside OpenSSL. Adds the figures to
/// `json`, and returns them as tables.
std::string bench_schemes(size_t rounds, nlohmann::ordered_json& json);

/// Measures RSA verification and the search for CGA modifiers on one core, and on the first device of
/// `backend`, each round beside OpenSSL. Adds the figures to `json`, and returns them as tables.
std::string bench_send(size_t rounds, const std::string& backend, nlohmann::ordered_json& json);

}  // namespace v2xauth::cli

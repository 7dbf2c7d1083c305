#include "tools/cli/bench/bench_signers.hpp"

#include <openssl/rsa.h>

#include <thread>

#include "base/error.hpp"
#include "crypto/cpu_keyed_verifier.hpp"
#include "crypto/openssl/curves.hpp"
#include "crypto/openssl/random.hpp"
#include "schemes/keyed/rapid/signer.hpp"

namespace v2xauth::cli {
namespace {

using crypto::RapidJob;
using crypto::openssl::require;
using crypto::rsa::Number;

constexpr size_t rapid_batch = 64;

size_t verify_all(crypto::KeyedVerifier& verifier, std::span<const RapidJob> jobs, size_t at_a_time) {
  std::vector<crypto::Verdict> verdicts(jobs.size());
  for (size_t i = 0; i < jobs.size(); i += at_a_time)
    verifier.verify(jobs.subspan(i, at_a_time), std::span(verdicts).subspan(i, at_a_time));
  if (std::ranges::count(verdicts, crypto::Verdict::valid) != std::ssize(jobs))
    throw Error("a good signature was refused");
  return jobs.size();
}

/// Signs and verifies a digest, with the key and both contexts reused, as in `openssl speed`.
class OpenSsl final : public Contender {
 public:
  explicit OpenSsl(EVP_PKEY* key)
      : key_(key), signing_(EVP_PKEY_CTX_new(key, nullptr)), verifying_(EVP_PKEY_CTX_new(key, nullptr)) {
    require(signing_ && verifying_ && EVP_PKEY_sign_init(signing_.get()) == 1 &&
                EVP_PKEY_verify_init(verifying_.get()) == 1,
            "make a key");
  }

  size_t sign() override {
    for (size_t i = 0; i < repeats; ++i) {
      size_ = signature_.size();
      require(EVP_PKEY_sign(signing_.get(), signature_.data(), &size_, digest_.data(), digest_.size()) == 1,
              "sign");
    }
    return repeats;
  }

  size_t verify() override {
    for (size_t i = 0; i < repeats; ++i)
      require(
          EVP_PKEY_verify(verifying_.get(), signature_.data(), size_, digest_.data(), digest_.size()) == 1,
          "verify");
    return repeats;
  }

 private:
  static constexpr size_t repeats = 8;

  crypto::openssl::Key key_;
  Handle<EVP_PKEY_CTX, EVP_PKEY_CTX_free> signing_;
  Handle<EVP_PKEY_CTX, EVP_PKEY_CTX_free> verifying_;
  Bytes32 digest_ = crypto::random_array<Bytes32>();
  std::array<uint8_t, 256> signature_{};
  size_t size_ = 0;
};

/// Rapid's arithmetic alone, on four positions of 16 values. Unless making tokens is being timed, tokens are
/// reused, which is safe only because the key is thrown away.
class RapidArithmetic final : public Contender {
 public:
  struct Form {
    size_t verified_at_a_time = rapid_batch;
    bool makes_tokens = false;
  };

  RapidArithmetic(const keyed::RapidPrivate& key, Form form) : form_(form) {
    crypto::RapidKey::Values values(positions);
    for (uint8_t value = 0; value < value_count; ++value) {
      for (std::vector<Bytes>& of_position : values) of_position.push_back({value});
    }
    key_ = std::make_shared<crypto::RapidKey>(key.public_part.modulus, key.public_part.salt, values);
    const auto roots = std::make_shared<keyed::CheckedRoots>(key, keyed::SignerOptions());
    for (size_t entry = 0; entry < key_->entry_count(); ++entry) {
      Number root{};
      std::copy_n(key_->hash_of(entry), key_->modulus().limbs(), root.begin());
      roots->take_roots({&root, 1});
      std::copy_n(root.begin(), key_->modulus().limbs(), std::back_inserter(table_));
    }
    multiplier_ = make_cpu_multiplier(*key_);
    multiplier_->use_table(table_);
    make_ = keyed::token_maker(key_, roots);
    make_tokens();
    for (crypto::RapidEntries& entries : entries_) {
      const auto draw = crypto::random_array<std::array<uint8_t, positions>>();
      for (size_t position = 0; position < positions; ++position)
        entries[position] = key_->entry_of(position, draw[position] % value_count);
    }
  }

  size_t sign() override {
    if (form_.makes_tokens) make_tokens();
    for (size_t i = 0; i < rapid_batch; ++i) {
      Number signature = tokens_[i].root;
      multiplier_->multiply({&signature, 1}, {&entries_[i], 1});
      const auto bytes = std::span(signatures_[i]).first(key_->modulus().bytes());
      crypto::rsa::to_big_endian(signature, bytes);
      jobs_[i] = {key_, tokens_[i].name, entries_[i], bytes};
    }
    return rapid_batch;
  }

  size_t verify() override { return verify_all(verifier_, jobs_, form_.verified_at_a_time); }

 private:
  static constexpr size_t positions = 4;
  static constexpr size_t value_count = 16;

  void make_tokens() {
    for (size_t made = 0; made < rapid_batch;) made += make_(std::span(tokens_).subspan(made));
  }

  Form form_;
  std::shared_ptr<const crypto::RapidKey> key_;
  std::vector<uint64_t> table_;
  std::unique_ptr<crypto::RootMultiplier> multiplier_;
  keyed::TokenPool::Maker make_;
  crypto::CpuKeyedVerifier verifier_;
  std::array<keyed::Token, rapid_batch> tokens_{};
  std::array<crypto::RapidEntries, rapid_batch> entries_{};
  std::array<std::array<uint8_t, sizeof(Number)>, rapid_batch> signatures_{};
  std::array<RapidJob, rapid_batch> jobs_;
};

/// Times Rapid from payload to packet, with tokens from a full pool, and from packet to verdict.
class RapidEnvelope final : public Contender {
 public:
  RapidEnvelope(const keyed::RapidPrivate& key, std::string payload)
      : signer_(key, {}), payload_(std::move(payload)) {
    while (signer_.prepare_more() || signer_.tokens_ready() < keyed::TokenPool::usual_capacity)
      std::this_thread::sleep_for(std::chrono::microseconds(100));
  }

  bool can_sign_at_length() const override { return false; }

  size_t sign() override {
    for (Bytes& packet : packets_) packet = signer_.sign({.psid = psid, .payload = as_bytes(payload_)});
    return packets_.size();
  }

  size_t verify() override {
    for (size_t i = 0; i < packets_.size(); ++i) {
      Reader in(packets_[i]);
      const keyed::CompactPacket packet = keyed::read_compact_packet(in);
      jobs_[i] = {.key = signer_.key().hashes(), .data = packet.proof};
      std::ranges::copy(packet.nonce, jobs_[i].token.begin());
      jobs_[i].entries = signer_.key().entries_of(jobs_[i].token, packet.message).value();
    }
    return verify_all(verifier_, jobs_, rapid_batch);
  }

  static constexpr uint64_t psid = 137;

 private:
  keyed::RapidSigner signer_;
  std::string payload_;
  crypto::CpuKeyedVerifier verifier_;
  std::array<Bytes, 2 * rapid_batch> packets_;
  std::array<RapidJob, 2 * rapid_batch> jobs_;
};

}  // namespace

std::vector<NamedContender> make_contenders() {
  const keyed::RapidPrivate free_form = keyed::new_rapid_key(2048, std::nullopt);
  const keyed::RapidPrivate structured = keyed::new_rapid_key(
      2048, keyed::Schema(
                {RapidEnvelope::psid},
                {{"approach", {"north", "south"}}, {"phase", {"red", "green"}}, {"seconds", {"1", "2"}}}));
  const auto arithmetic = [](const keyed::RapidPrivate& key, RapidArithmetic::Form form) {
    return std::make_unique<RapidArithmetic>(key, form);
  };
  std::vector<NamedContender> all;
  all.push_back({"openssl_rsa_2048", "OpenSSL RSA-2048", std::make_unique<OpenSsl>(EVP_RSA_gen(2048))});
  all.push_back({"openssl_ecdsa", "OpenSSL ECDSA P-256", std::make_unique<OpenSsl>(EVP_EC_gen("P-256"))});
  all.push_back({"rapid_four_positions", "Rapid, 4 positions", arithmetic(free_form, {})});
  all.push_back({"rapid_four_positions_alone", "  verified one at a time",
                 arithmetic(free_form, {.verified_at_a_time = 1})});
  all.push_back({"rapid_four_positions_3072", "  with RSA-3072",
                 arithmetic(keyed::new_rapid_key(3072, std::nullopt), {})});
  all.push_back({"rapid_sustained", "  with token making", arithmetic(free_form, {.makes_tokens = true})});
  all.push_back({"rapid_envelope", "Rapid envelope, 3 components",
                 std::make_unique<RapidEnvelope>(structured, "north,red,2")});
  all.push_back({"rapid_free_form", "Rapid envelope, free-form",
                 std::make_unique<RapidEnvelope>(free_form, std::string(200, 'x'))});
  return all;
}

}  // namespace v2xauth::cli

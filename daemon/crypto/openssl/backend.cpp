#include "crypto/openssl/backend.hpp"

#include <openssl/err.h>

#include "base/memory/lru_map.hpp"
#include "crypto/openssl/curves.hpp"

namespace v2xauth::crypto {
namespace {

constexpr size_t cached_ecdsa_keys = 4096;

/// Returns null if the key is invalid.
std::shared_ptr<EVP_PKEY_CTX> make_verifying_context(const PublicKey& key) {
  const Bytes point = openssl::encoded_point(key);
  if (point.empty()) return nullptr;
  std::shared_ptr<EVP_PKEY_CTX> context(
      EVP_PKEY_CTX_new_from_pkey(nullptr, openssl::make_key(key.curve, point).get(), nullptr),
      EVP_PKEY_CTX_free);
  openssl::require(context && EVP_PKEY_verify_init(context.get()) == 1, "start verifying");
  return context;
}

bool signature_is_valid(EVP_PKEY_CTX* context, const EcdsaJob& job) {
  const Curve curve = job.key.curve;
  const Handle<ECDSA_SIG, ECDSA_SIG_free> signature(ECDSA_SIG_new());
  const auto number = [&](const CurveNumber& bytes) {
    return openssl::to_integer(bytes_of(curve, bytes)).release();
  };
  openssl::require(signature && ECDSA_SIG_set0(signature.get(), number(job.r), number(job.s)) == 1,
                   "hold a signature");
  std::array<uint8_t, openssl::der_signature_bytes> der{};
  uint8_t* end = der.data();
  const int length = i2d_ECDSA_SIG(signature.get(), &end);
  return length > 0 && EVP_PKEY_verify(context, der.data(), static_cast<size_t>(length), job.digest.data(),
                                       number_bytes(curve)) == 1;
}

class OpenSslBackend final : public Backend {
 public:
  std::string_view name() const override { return "openssl"; }
  std::string description() const override { return OpenSSL_version(OPENSSL_VERSION); }
  size_t best_batch() const override { return 16; }
  KeyedVerifier* keyed() override { return keyed_.get(); }

  void verify(std::span<const EcdsaJob> jobs, std::span<Verdict> verdicts) override {
    for (size_t i = 0; i < jobs.size(); ++i) {
      auto& context = contexts_.find_or_insert(jobs[i].key, nullptr);
      if (!context) context = make_verifying_context(jobs[i].key);
      verdicts[i] = context ? verdict_of(signature_is_valid(context.get(), jobs[i])) : Verdict::bad_key;
    }
    ERR_clear_error();
  }

 private:
  LruMap<PublicKey, std::shared_ptr<EVP_PKEY_CTX>, PublicKeyHash> contexts_{cached_ecdsa_keys};
  std::unique_ptr<KeyedVerifier> keyed_ = make_openssl_keyed_verifier();
};

}  // namespace

std::unique_ptr<Backend> make_openssl_backend() { return std::make_unique<OpenSslBackend>(); }

}  // namespace v2xauth::crypto

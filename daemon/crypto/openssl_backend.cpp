#include "crypto/openssl_backend.hpp"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>

#include "base/error.hpp"
#include "base/handle.hpp"
#include "base/lru_map.hpp"

namespace v2xauth::crypto {
namespace {

constexpr size_t cached_keys = 4096;

/// Null if OpenSSL does not take the key for a point of the curve.
std::shared_ptr<EVP_PKEY_CTX> make_verifying_context(const PublicKey& key) {
  Bytes point = {POINT_CONVERSION_UNCOMPRESSED};
  append(point, key.x);
  append(point, key.y);
  std::string curve = "P-256";
  std::array parameters = {
      OSSL_PARAM_construct_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, curve.data(), 0),
      OSSL_PARAM_construct_octet_string(OSSL_PKEY_PARAM_PUB_KEY, point.data(), point.size()),
      OSSL_PARAM_construct_end()};
  const Handle<EVP_PKEY_CTX, EVP_PKEY_CTX_free> importer(EVP_PKEY_CTX_new_from_name(nullptr, "EC", nullptr));
  if (!importer || EVP_PKEY_fromdata_init(importer.get()) != 1) throw Error("OpenSSL has no elliptic curves");
  EVP_PKEY* imported = nullptr;
  if (EVP_PKEY_fromdata(importer.get(), &imported, EVP_PKEY_PUBLIC_KEY, parameters.data()) != 1) {
    return nullptr;
  }
  const Handle<EVP_PKEY, EVP_PKEY_free> owner(imported);

  std::shared_ptr<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_pkey(nullptr, imported, nullptr),
                                        EVP_PKEY_CTX_free);
  if (!context || EVP_PKEY_verify_init(context.get()) != 1) throw Error("OpenSSL cannot verify ECDSA");
  return context;
}

bool signature_is_valid(EVP_PKEY_CTX* context, const EcdsaJob& job) {
  const Handle<ECDSA_SIG, ECDSA_SIG_free> signature(ECDSA_SIG_new());
  const auto number = [](const Bytes32& bytes) { return BN_bin2bn(bytes.data(), sizeof bytes, nullptr); };
  if (!signature || ECDSA_SIG_set0(signature.get(), number(job.r), number(job.s)) != 1) {
    throw Error("OpenSSL is out of memory");
  }
  std::array<uint8_t, 72> der{};  // Two 33-byte integers with their headers.
  uint8_t* end = der.data();
  const int length = i2d_ECDSA_SIG(signature.get(), &end);
  return length > 0 && EVP_PKEY_verify(context, der.data(), static_cast<size_t>(length), job.digest.data(),
                                       job.digest.size()) == 1;
}

class OpenSslBackend final : public Backend {
 public:
  std::string_view name() const override { return "openssl"; }
  std::string description() const override { return OpenSSL_version(OPENSSL_VERSION); }
  size_t best_batch() const override { return 16; }

  void verify(std::span<const EcdsaJob> jobs, std::span<Verdict> verdicts) override {
    for (size_t i = 0; i < jobs.size(); ++i) {
      auto& context = contexts_.find_or_insert(jobs[i].key, nullptr);
      if (!context) context = make_verifying_context(jobs[i].key);
      verdicts[i] = verdict_of(context && signature_is_valid(context.get(), jobs[i]));
    }
    ERR_clear_error();
  }

 private:
  LruMap<PublicKey, std::shared_ptr<EVP_PKEY_CTX>, PublicKeyHash> contexts_{cached_keys};
};

}  // namespace

std::unique_ptr<Backend> make_openssl_backend() { return std::make_unique<OpenSslBackend>(); }

}  // namespace v2xauth::crypto

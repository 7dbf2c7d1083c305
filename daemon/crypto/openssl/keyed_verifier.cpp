#include "crypto/openssl/backend.hpp"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/hmac.h>
#include <openssl/param_build.h>
#include <openssl/x509.h>

#include "base/memory/lru_map.hpp"
#include "crypto/hash/hash.hpp"
#include "crypto/openssl/curves.hpp"

namespace v2xauth::crypto {
namespace {

using openssl::Integer;
using openssl::require;

constexpr size_t cached_keys = 256;

struct AddressHash {
  SaltedHash salted;
  size_t operator()(const std::shared_ptr<const HmacKey>& key) const {
    return salted(reinterpret_cast<uintptr_t>(key.get()));
  }
};

Integer integer_of(const uint64_t* limbs, const rsa::Modulus& modulus) {
  Integer integer(
      BN_lebin2bn(reinterpret_cast<const uint8_t*>(limbs), static_cast<int>(modulus.bytes()), nullptr));
  require(integer != nullptr, "hold a number");
  return integer;
}

Integer token_hash(const RapidJob& job) {
  sha::Block block = job.key->block_of(job.token);
  Bytes mask;
  for (; mask.size() < job.key->modulus().bytes(); ++block[RapidKey::counter_place])
    append(mask, sha256(ByteView(block).first(RapidKey::counter_place + 1)));
  mask.at(0) &= 0x7f;
  return openssl::to_integer(mask);
}

using VerifyingContext = std::shared_ptr<EVP_PKEY_CTX>;

/// Returns null if the system forbids signatures with this hash, as some do with SHA-1.
VerifyingContext start_verifying(EVP_PKEY* key, HashAlgorithm algorithm) {
  VerifyingContext context(EVP_PKEY_CTX_new_from_pkey(nullptr, key, nullptr), EVP_PKEY_CTX_free);
  require(context && EVP_PKEY_verify_init(context.get()) == 1, "start verifying");
  return EVP_PKEY_CTX_set_signature_md(context.get(), openssl::hash_named(algorithm)) == 1 ? context
                                                                                           : nullptr;
}

Verdict verdict_in(const VerifyingContext& context, ByteView signature, const Digest& digest) {
  const int status = !context ? 0
                              : EVP_PKEY_verify(context.get(), signature.data(), signature.size(),
                                                digest.bytes.data(), digest.view().size());
  if (status != 1) ERR_clear_error();
  return verdict_of(status == 1);
}

openssl::Key rsa_key_of(const RsaJob& job) {
  const Integer modulus = openssl::to_integer(job.modulus());
  const Handle<OSSL_PARAM_BLD, OSSL_PARAM_BLD_free> builder(OSSL_PARAM_BLD_new());
  require(builder && OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_RSA_N, modulus.get()) == 1 &&
              OSSL_PARAM_BLD_push_uint32(builder.get(), OSSL_PKEY_PARAM_RSA_E, job.exponent) == 1,
          "describe a key");
  return openssl::key_from("RSA", builder.get());
}

class OpenSslKeyedVerifier final : public KeyedVerifier {
 public:
  void verify(std::span<const RapidJob> jobs, std::span<Verdict> verdicts) override {
    const Handle<BN_CTX, BN_CTX_free> scratch(BN_CTX_new());
    const Integer exponent(BN_new());
    require(scratch && exponent && BN_set_word(exponent.get(), rsa::public_exponent) == 1, "hold a number");
    std::ranges::transform(jobs, verdicts.begin(), [&](const RapidJob& job) {
      const rsa::Modulus& modulus = job.key->modulus();
      const Integer n = integer_of(modulus.value().data(), modulus);
      const Integer s = openssl::to_integer(job.data);
      if (BN_is_zero(s.get()) != 0 || BN_cmp(s.get(), n.get()) >= 0) return Verdict::invalid;
      const Integer product = token_hash(job);
      for (const uint16_t entry : std::span(job.entries).first(job.key->positions())) {
        const Integer factor = integer_of(job.key->hash_of(entry), modulus);
        require(BN_mod_mul(product.get(), product.get(), factor.get(), n.get(), scratch.get()) == 1,
                "multiply");
      }
      require(BN_mod_exp(s.get(), s.get(), exponent.get(), n.get(), scratch.get()) == 1, "take a power");
      return verdict_of(BN_cmp(s.get(), product.get()) == 0);
    });
  }

  void verify(std::span<const HmacJob> jobs, std::span<Verdict> verdicts) override {
    std::ranges::transform(jobs, verdicts.begin(), [&](const HmacJob& job) {
      EVP_MAC_CTX* const context = context_for(job.key);
      Secret32 tag;
      // Before 3.0.3, OpenSSL resets the context only if it is given the key again.
      const bool needs_key = OPENSSL_version_minor() == 0 && OPENSSL_version_patch() < 3;
      require(EVP_MAC_init(context, needs_key ? job.key->padded.data() : nullptr,
                           needs_key ? sha::block_bytes : 0, nullptr) == 1 &&
                  (job.head_size == 0 || EVP_MAC_update(context, job.head.data(), job.head_size) == 1) &&
                  EVP_MAC_update(context, job.data.data(), job.data.size()) == 1 &&
                  EVP_MAC_final(context, tag.data(), nullptr, tag.size()) == 1,
              "work out an HMAC");
      return verdict_of(CRYPTO_memcmp(tag.data(), job.tag.data(), job.tag_size) == 0);
    });
  }

  void verify(std::span<const DkemaJob> jobs, std::span<Verdict> verdicts) override {
    std::ranges::transform(jobs, verdicts.begin(), [](const DkemaJob& job) {
      const auto hmac = [&](const EVP_MD* hash, ByteView message, uint8_t* out) {
        require(HMAC(hash, job.key->sha256.padded.data(), sha::block_bytes, message.data(), message.size(),
                     out, nullptr) != nullptr,
                "work out an HMAC");
      };
      Secret<sha512::Digest> derived_key;
      hmac(EVP_sha512(), dkema::setup_message(job.nonce), derived_key.data());
      Secret<dkema::Sum> sum;
      dkema::absorb(dkema::tables_from(derived_key, UINT64_MAX), 0, job.data, sum, Instructions::portable);
      Secret32 tag;
      hmac(EVP_sha256(), dkema::final_message(job.nonce, job.data.size(), sum), tag.data());
      return verdict_of(CRYPTO_memcmp(tag.data(), job.tag.data(), tag.size()) == 0);
    });
  }

  void verify(std::span<const RsaJob> jobs, std::span<Verdict> verdicts) override {
    std::string name;
    std::ranges::transform(jobs, verdicts.begin(), [&](const RsaJob& job) {
      name.assign(name_of(job.digest.algorithm)).append(" ").append(std::to_string(job.exponent)).append(" ");
      VerifyingContext& context = rsa_contexts_.find_or_insert(name.append(as_text(job.modulus())), nullptr);
      if (!context) context = start_verifying(rsa_key_of(job).get(), job.digest.algorithm);
      return verdict_in(context, job.signature(), job.digest);
    });
  }

 private:
  /// Each context keeps its key's hashed pads, as the CPU back end does.
  EVP_MAC_CTX* context_for(const std::shared_ptr<const HmacKey>& key) {
    std::shared_ptr<EVP_MAC_CTX>& context = contexts_.find_or_insert(key, nullptr);
    if (context) return context.get();
    const Handle<EVP_MAC, EVP_MAC_free> hmac(EVP_MAC_fetch(nullptr, "HMAC", nullptr));
    require(hmac != nullptr, "find HMAC");
    context.reset(EVP_MAC_CTX_new(hmac.get()), EVP_MAC_CTX_free);
    std::string hash = "SHA256";
    const std::array parameters = {OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, hash.data(), 0),
                                   OSSL_PARAM_construct_end()};
    require(
        context && EVP_MAC_init(context.get(), key->padded.data(), sha::block_bytes, parameters.data()) == 1,
        "start an HMAC");
    return context.get();
  }

  LruMap<std::shared_ptr<const HmacKey>, std::shared_ptr<EVP_MAC_CTX>, AddressHash> contexts_{cached_keys};
  LruMap<std::string, VerifyingContext> rsa_contexts_{cached_keys};
};

}  // namespace

Verdict verify_with_openssl(const RareKeyJob& job) {
  const uint8_t* cursor = job.data.data();
  const openssl::Key key(d2i_PUBKEY(nullptr, &cursor, static_cast<long>(job.key_bytes)));
  if (key)
    return verdict_in(start_verifying(key.get(), job.digest.algorithm), job.data.subspan(job.key_bytes),
                      job.digest);
  ERR_clear_error();
  return Verdict::bad_key;
}

std::unique_ptr<KeyedVerifier> make_openssl_keyed_verifier() {
  return std::make_unique<OpenSslKeyedVerifier>();
}

}  // namespace v2xauth::crypto

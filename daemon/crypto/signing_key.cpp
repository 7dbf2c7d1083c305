#include "crypto/signing_key.hpp"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/evp.h>
#include <openssl/pem.h>

#include "base/error.hpp"
#include "base/handle.hpp"

namespace v2xauth::crypto {
namespace {

Bytes32 number_bytes(const BIGNUM* number) {
  Bytes32 bytes{};
  if (BN_bn2binpad(number, bytes.data(), sizeof bytes) < 0) throw Error("a P-256 number is too long");
  return bytes;
}

Bytes32 coordinate(const EVP_PKEY* key, const char* name) {
  BIGNUM* number = nullptr;
  if (EVP_PKEY_get_bn_param(key, name, &number) != 1) throw Error("the key has no public point");
  const Handle<BIGNUM, BN_free> owner(number);
  return number_bytes(number);
}

bool is_p256(const EVP_PKEY* key) {
  std::array<char, 32> curve{};
  return key != nullptr && EVP_PKEY_get_group_name(key, curve.data(), curve.size(), nullptr) == 1 &&
         std::string_view(curve.data()) == SN_X9_62_prime256v1;
}

}  // namespace

SigningKey::SigningKey(EVP_PKEY* key) : key_(key, EVP_PKEY_free) {
  if (!is_p256(key)) throw Error("not an unencrypted P-256 private key");
  context_.reset(EVP_PKEY_CTX_new_from_pkey(nullptr, key, nullptr), EVP_PKEY_CTX_free);
  if (!context_ || EVP_PKEY_sign_init(context_.get()) != 1) throw Error("OpenSSL cannot sign with ECDSA");
  public_key_ = {coordinate(key, OSSL_PKEY_PARAM_EC_PUB_X), coordinate(key, OSSL_PKEY_PARAM_EC_PUB_Y)};
}

SigningKey SigningKey::generate() { return SigningKey(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256")); }

SigningKey SigningKey::from_pem(ByteView pem) {
  const Handle<BIO, BIO_free> input(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
  const auto no_password = [](char*, int, int, void*) { return -1; };
  return SigningKey(input ? PEM_read_bio_PrivateKey(input.get(), nullptr, no_password, nullptr) : nullptr);
}

Bytes SigningKey::to_pem() const {
  const Handle<BIO, BIO_free> output(BIO_new(BIO_s_mem()));
  if (!output ||
      PEM_write_bio_PrivateKey(output.get(), key_.get(), nullptr, nullptr, 0, nullptr, nullptr) != 1) {
    throw Error("OpenSSL cannot encode the private key");
  }
  Bytes pem(BIO_ctrl_pending(output.get()));
  BIO_read(output.get(), pem.data(), static_cast<int>(pem.size()));
  return pem;
}

EcdsaJob SigningKey::sign(const Bytes32& digest) const {
  std::array<uint8_t, 72> der{};
  size_t length = der.size();
  if (EVP_PKEY_sign(context_.get(), der.data(), &length, digest.data(), digest.size()) != 1) {
    throw Error("OpenSSL failed to sign");
  }
  const uint8_t* cursor = der.data();
  const Handle<ECDSA_SIG, ECDSA_SIG_free> signature(
      d2i_ECDSA_SIG(nullptr, &cursor, static_cast<long>(length)));
  if (!signature) throw Error("OpenSSL cannot read its own signature");
  return {public_key_, digest, number_bytes(ECDSA_SIG_get0_r(signature.get())),
          number_bytes(ECDSA_SIG_get0_s(signature.get()))};
}

}  // namespace v2xauth::crypto

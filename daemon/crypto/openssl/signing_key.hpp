#pragma once

#include <openssl/types.h>

#include <memory>

#include "base/memory/secret.hpp"
#include "crypto/job.hpp"

namespace v2xauth::crypto {

/// An ECDSA private key. Only OpenSSL touches the secret. Copies share the key, and are for one thread.
class SigningKey {
 public:
  static SigningKey generate(Curve curve = Curve::nist_p256);
  /// Throws Error unless `pem` holds an unencrypted private key on one of the curves.
  static SigningKey from_pem(ByteView pem);
  /// Encodes the key as PKCS #8.
  SecretBytes to_pem() const;

  Curve curve() const { return public_key_.curve; }
  /// The key in uncompressed form.
  const PublicKey& public_key() const { return public_key_; }
  PublicKey compressed_key() const;

  /// The signature, with all that is needed to check it.
  EcdsaJob sign(const CurveNumber& digest) const;

  /// The private key of an implicit certificate (SEC 4) whose reconstruction value is this public key:
  /// factor * this + issuer.
  SigningKey reconstructed(const Bytes32& factor, const SigningKey& issuer) const;

 private:
  explicit SigningKey(EVP_PKEY* key);

  std::shared_ptr<EVP_PKEY> key_;
  std::shared_ptr<EVP_PKEY_CTX> context_;
  PublicKey public_key_;
};

}  // namespace v2xauth::crypto

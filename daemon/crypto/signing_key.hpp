#pragma once

#include <openssl/types.h>

#include <memory>

#include "crypto/job.hpp"

namespace v2xauth::crypto {

/// A P-256 private key, for test traffic. Only OpenSSL touches the secret. Copies share the key, and are
/// for one thread.
class SigningKey {
 public:
  static SigningKey generate();
  /// Throws Error unless `pem` holds an unencrypted P-256 private key.
  static SigningKey from_pem(ByteView pem);

  /// PKCS #8.
  Bytes to_pem() const;
  const PublicKey& public_key() const { return public_key_; }

  /// The signature, with all that is needed to check it.
  EcdsaJob sign(const Bytes32& digest) const;

 private:
  explicit SigningKey(EVP_PKEY* key);

  std::shared_ptr<EVP_PKEY> key_;
  std::shared_ptr<EVP_PKEY_CTX> context_;
  PublicKey public_key_;
};

}  // namespace v2xauth::crypto

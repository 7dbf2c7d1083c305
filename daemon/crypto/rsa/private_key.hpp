#pragma once

#include <openssl/types.h>

#include "crypto/rsa/rapid_signing.hpp"

namespace v2xauth::crypto::rsa {

/// An RSA private key. OpenSSL holds the secret, and copies share it.
class PrivateKey {
 public:
  static PrivateKey generate(size_t bits);
  /// Reads the RSAPrivateKey of PKCS #1. Throws Error if `der` is not one.
  static PrivateKey from_der(ByteView der);
  SecretBytes to_der() const;

  Bytes modulus() const;
  EVP_PKEY* get() const { return key_.get(); }

  /// Does the private-key operation with OpenSSL's blinded arithmetic.
  std::unique_ptr<RootTaker> make_root_taker() const;
  /// Throws Error unless the key has two primes, each half as long as the modulus.
  PrimeParts prime_parts() const;

 private:
  explicit PrivateKey(EVP_PKEY* key);

  std::shared_ptr<EVP_PKEY> key_;
};

}  // namespace v2xauth::crypto::rsa

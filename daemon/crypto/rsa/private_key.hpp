#pragma once

#include <openssl/types.h>

#include "crypto/rsa/rapid_signing.hpp"

namespace v2xauth::crypto::rsa {

/// OpenSSL holds the secret. Copies share it.
class PrivateKey {
 public:
  static PrivateKey generate(size_t bits);
  /// From the RSAPrivateKey of PKCS #1. Throws Error if it is none.
  static PrivateKey from_der(ByteView der);
  SecretBytes to_der() const;

  Bytes modulus() const;
  EVP_PKEY* get() const { return key_.get(); }

  /// OpenSSL's blinded arithmetic.
  std::unique_ptr<RootTaker> make_root_taker() const;
  /// Throws Error unless it has two primes of half its length.
  PrimeParts prime_parts() const;

 private:
  explicit PrivateKey(EVP_PKEY* key);

  std::shared_ptr<EVP_PKEY> key_;
};

}  // namespace v2xauth::crypto::rsa

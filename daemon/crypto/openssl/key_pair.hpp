#pragma once

#include <openssl/types.h>

#include <filesystem>
#include <memory>

#include "base/memory/secret.hpp"
#include "crypto/hash/hash_algorithm.hpp"

namespace v2xauth::crypto {

/// An RSA or elliptic-curve key of any size, or only its public half. Only OpenSSL touches the secret.
/// Copies share the key.
class KeyPair {
 public:
  static constexpr auto type_names =
      std::to_array<std::string_view>({"rsa1024", "rsa2048", "rsa3072", "rsa4096", "p256", "p384", "p521"});

  /// `type` is one of type_names.
  static KeyPair generate(std::string_view type);
  /// From PEM or DER. Throws an Error that names the file unless it holds such a key, unencrypted.
  static KeyPair read_file(const std::filesystem::path& path);

  /// Encodes the private key as PKCS #8.
  SecretBytes to_pem() const;
  /// Encodes the public key as a SubjectPublicKeyInfo.
  Bytes public_der() const;
  /// RSASSA-PKCS1-v1_5, or ECDSA in DER.
  Bytes sign(const Digest& digest) const;

  EVP_PKEY* get() const { return key_.get(); }

 private:
  explicit KeyPair(EVP_PKEY* key);

  std::shared_ptr<EVP_PKEY> key_;
};

}  // namespace v2xauth::crypto

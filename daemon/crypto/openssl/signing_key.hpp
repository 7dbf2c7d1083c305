#pragma once

#include <openssl/types.h>

#include <memory>

#include "base/handle.hpp"
#include "base/memory/secret.hpp"
#include "crypto/job.hpp"

namespace v2xauth::crypto {

/// A private key that never leaves its hardware.
class TokenKey : public Interface {
 public:
  /// Returns r and then s, each as long as the digest. Throws Error if the token cannot sign.
  virtual Bytes sign(ByteView digest) = 0;
};

/// An ECDSA private key. Only OpenSSL or a token touches the secret. Copies share the key, and are for one
/// thread.
class SigningKey {
 public:
  static SigningKey generate(Curve curve = Curve::nist_p256);
  /// Throws Error unless the file holds an unencrypted private key on one of the curves, in PEM or DER.
  static SigningKey from_file(ByteView content);
  /// factor * (base + expansion) + addend, from big-endian numbers of which only `factor` is public. That is
  /// how the holder of an implicit certificate with a butterfly key gets its private key (IEEE 1609.2.1,
  /// clause 9.3).
  static SigningKey derived(Curve curve, ByteView base, ByteView expansion, ByteView factor, ByteView addend);
  /// Such a key can only sign, and does not know its public key.
  SigningKey(Curve curve, std::shared_ptr<TokenKey> token)
      : token_(std::move(token)), public_key_{.curve = curve} {}

  bool is_in_token() const { return token_ != nullptr; }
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
  std::shared_ptr<TokenKey> token_;
  PublicKey public_key_;
};

}  // namespace v2xauth::crypto

#pragma once

#include <openssl/ec.h>
#include <openssl/evp.h>

#include "base/handle.hpp"
#include "base/memory/secret.hpp"
#include "crypto/hash/hash_algorithm.hpp"
#include "crypto/job.hpp"

/// Conversions between this project's numbers and keys and those of OpenSSL.
namespace v2xauth::crypto::openssl {

using Integer = Handle<BIGNUM, BN_clear_free>;
using Key = Handle<EVP_PKEY, EVP_PKEY_free>;

/// The longest DER signature: two 49-byte integers with their headers.
constexpr size_t der_signature_bytes = 104;

/// Throws Error unless OpenSSL says that it has succeeded.
void require(bool succeeded, const char* action);

const EC_GROUP* group_of(Curve curve);

/// Reads a number from the key, and flags it for constant-time arithmetic.
Integer parameter(const EVP_PKEY* key, const char* name);
Integer to_integer(ByteView big_endian);
CurveNumber from_integer(Curve curve, const BIGNUM* integer);

/// The point that `key` stands for, in the uncompressed form of SEC 1; empty if the key is bad.
Bytes encoded_point(const PublicKey& key);

/// A key made without `secret` can only verify.
Key make_key(Curve curve, ByteView point, const BIGNUM* secret = nullptr);
Key key_from(const char* type, OSSL_PARAM_BLD* parts);

inline const EVP_MD* hash_named(HashAlgorithm algorithm) {
  return EVP_get_digestbyname(name_of(algorithm).data());
}

/// A password callback that refuses, so that OpenSSL does not prompt at the terminal.
inline int no_password(char* /*buffer*/, int /*size*/, int /*is_writing*/, void* /*user*/) { return -1; }
/// Encodes the key as PKCS #8.
SecretBytes private_pem(const EVP_PKEY* key);

/// `encode` is one of the i2d functions.
template <class Object>
Bytes to_der(int (*encode)(const Object*, uint8_t**), const Object* object) {
  Bytes der(static_cast<size_t>(std::max(0, encode(object, nullptr))));
  uint8_t* cursor = der.data();
  require(!der.empty() && encode(object, &cursor) > 0, "encode DER");
  return der;
}

}  // namespace v2xauth::crypto::openssl

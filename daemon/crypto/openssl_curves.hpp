#pragma once

#include <openssl/ec.h>
#include <openssl/evp.h>

#include "base/handle.hpp"
#include "crypto/job.hpp"

/// Between our numbers and keys and OpenSSL's.
namespace v2xauth::crypto::openssl {

using Integer = Handle<BIGNUM, BN_clear_free>;
using Key = Handle<EVP_PKEY, EVP_PKEY_free>;

/// Two 49-byte integers with their headers.
constexpr size_t der_signature_bytes = 104;

/// Throws Error unless OpenSSL says that it has succeeded.
void require(bool succeeded, const char* action);

const EC_GROUP* group_of(Curve curve);

/// It is marked constant-time.
Integer parameter(const EVP_PKEY* key, const char* name);
Integer to_integer(ByteView big_endian);
CurveNumber from_integer(Curve curve, const BIGNUM* integer);

/// The point that `key` stands for, in the uncompressed form of SEC 1; empty if the key is bad.
Bytes encoded_point(const PublicKey& key);

/// Without `secret`, it can only verify.
Key make_key(Curve curve, ByteView point, const BIGNUM* secret = nullptr);

}  // namespace v2xauth::crypto::openssl

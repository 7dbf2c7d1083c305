#include "crypto/hash.hpp"

// The EVP interface allocates for every message, which costs as much as hashing a short one.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include "crypto/sha256/interleaved.hpp"

namespace v2xauth::crypto {

Bytes32 sha256(ByteView message) {
  Bytes32 digest;
  SHA256_CTX state;
  SHA256_Init(&state);
  SHA256_Update(&state, message.data(), message.size());
  SHA256_Final(digest.data(), &state);
  return digest;
}

void sha256_each(std::span<const ByteView> messages, std::span<Bytes32> digests) {
  if (!sha::try_hash_interleaved(messages, digests))
    std::ranges::transform(messages, digests.begin(), sha256);
}

std::array<uint8_t, 48> sha384(ByteView message) {
  std::array<uint8_t, 48> digest;
  SHA512_CTX state;
  SHA384_Init(&state);
  SHA384_Update(&state, message.data(), message.size());
  SHA384_Final(digest.data(), &state);
  return digest;
}

CurveNumber hash_for(Curve curve, ByteView message) {
  return has_384_bits(curve) ? sha384(message) : to_curve_number(curve, sha256(message));
}

}  // namespace v2xauth::crypto

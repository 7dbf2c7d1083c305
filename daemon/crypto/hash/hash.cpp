#include "crypto/hash/hash.hpp"

// The EVP interface allocates for every message, which costs as much as hashing a short one.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include "crypto/hash/sha256/blocks.hpp"

namespace v2xauth::crypto {

namespace {

template <class State>
void hash(int (*start)(State*), int (*add)(State*, const void*, size_t), int (*finish)(uint8_t*, State*),
          ByteView message, uint8_t* digest) {
  State state;
  start(&state);
  add(&state, message.data(), message.size());
  finish(digest, &state);
}

}  // namespace

Bytes32 sha256(ByteView message) {
  Bytes32 digest;
  hash(SHA256_Init, SHA256_Update, SHA256_Final, message, digest.data());
  return digest;
}

void sha256_each(std::span<const ByteView> messages, std::span<Bytes32> digests) {
  if (!sha::try_hash_interleaved(messages, digests))
    std::ranges::transform(messages, digests.begin(), sha256);
}

std::array<uint8_t, 48> sha384(ByteView message) {
  std::array<uint8_t, 48> digest;
  hash(SHA384_Init, SHA384_Update, SHA384_Final, message, digest.data());
  return digest;
}

Digest digest_of(HashAlgorithm algorithm, ByteView message) {
  Digest digest{algorithm};
  uint8_t* const out = digest.bytes.data();
  switch (algorithm) {
    case HashAlgorithm::sha1: hash(SHA1_Init, SHA1_Update, SHA1_Final, message, out); break;
    case HashAlgorithm::sha256: hash(SHA256_Init, SHA256_Update, SHA256_Final, message, out); break;
    case HashAlgorithm::sha384: hash(SHA384_Init, SHA384_Update, SHA384_Final, message, out); break;
    case HashAlgorithm::sha512: hash(SHA512_Init, SHA512_Update, SHA512_Final, message, out); break;
  }
  return digest;
}

CurveNumber hash_for(Curve curve, ByteView message) {
  return facts_of(curve).hash == HashAlgorithm::sha384 ? sha384(message)
                                                       : to_curve_number(curve, sha256(message));
}

}  // namespace v2xauth::crypto

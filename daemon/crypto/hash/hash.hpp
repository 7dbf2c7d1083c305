#pragma once

#include "crypto/hash/hash_algorithm.hpp"
#include "crypto/job.hpp"

namespace v2xauth::crypto {

Bytes32 sha256(ByteView message);
std::array<uint8_t, 48> sha384(ByteView message);
Digest digest_of(HashAlgorithm algorithm, ByteView message);

/// The digest of each message. Hashing several at once hides the latency of the SHA instructions.
void sha256_each(std::span<const ByteView> messages, std::span<Bytes32> digests);

/// SHA-256 or SHA-384, whichever is as wide as the curve.
CurveNumber hash_for(Curve curve, ByteView message);

}  // namespace v2xauth::crypto

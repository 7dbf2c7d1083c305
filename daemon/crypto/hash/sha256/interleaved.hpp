#pragma once

#include "base/bytes.hpp"

namespace v2xauth::crypto::sha {

/// Writes the SHA-256 digest of each message with the processor's SHA instructions, several messages at a
/// time. Without those instructions it writes nothing, and returns false.
bool try_hash_interleaved(std::span<const ByteView> messages, std::span<Bytes32> digests);

}  // namespace v2xauth::crypto::sha

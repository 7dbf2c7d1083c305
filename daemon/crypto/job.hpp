#pragma once

#include <cstring>

#include "base/bytes.hpp"
#include "base/salted_hash.hpp"

namespace v2xauth::crypto {

/// A point that claims to be on NIST P-256, big-endian. Every back end checks the claim.
struct PublicKey {
  Bytes32 x{};
  Bytes32 y{};

  bool operator==(const PublicKey& other) const { return same_bytes(x, other.x) && same_bytes(y, other.y); }
};

struct PublicKeyHash {
  SaltedHash salted;

  size_t operator()(const PublicKey& key) const {
    std::array<uint64_t, 4> words{};
    std::memcpy(words.data(), key.x.data(), sizeof words);
    uint64_t hash = 0;
    for (const uint64_t word : words) hash = salted(hash ^ word);
    return hash;
  }
};

/// One ECDSA check. It is plain data that points to nothing, so a packet can be freed while a slow back
/// end still holds its jobs. The numbers are big-endian and may be out of range.
struct EcdsaJob {
  PublicKey key;
  Bytes32 digest{};
  Bytes32 r{};
  Bytes32 s{};
};

/// Zero is "unchecked", so that memory which nobody wrote never reads as a good signature.
enum class Verdict : uint8_t { unchecked, invalid, valid };

constexpr Verdict verdict_of(bool is_valid) { return is_valid ? Verdict::valid : Verdict::invalid; }

constexpr std::string_view name_of(Verdict verdict) {
  if (verdict == Verdict::unchecked) return "unchecked";
  return verdict == Verdict::valid ? "valid" : "invalid";
}

}  // namespace v2xauth::crypto

#pragma once

#include "crypto/job.hpp"
#include "crypto/mac/dkema.hpp"
#include "crypto/rsa/rapid_key.hpp"
#include "crypto/rsa/signature_job.hpp"

/// Checks that are too large for an EcdsaJob. A job keeps a configured key alive. Its `data` is a view into
/// the packet, so whoever may outlast the packet copies that.
namespace v2xauth::crypto {

struct RapidJob {
  std::shared_ptr<const RapidKey> key;
  RapidToken token{};
  /// Those of the key's positions must be in its table.
  RapidEntries entries{};
  /// The signature, as long as the modulus. It may be out of range.
  ByteView data;
};

/// The message is the head and then the data.
struct HmacJob {
  std::shared_ptr<const HmacKey> key;
  std::array<uint8_t, 48> head{};
  uint8_t head_size = 0;
  /// From 1 to 32.
  uint8_t tag_size = sizeof(Bytes32);
  Bytes32 tag{};
  ByteView data;

  ByteView head_bytes() const { return {head.data(), head_size}; }
};

struct DkemaJob {
  std::shared_ptr<const dkema::Key> key;
  dkema::Nonce nonce{};
  Bytes32 tag{};
  ByteView data;
};

/// A signature under a key that no back end has arithmetic for. OpenSSL checks it, on a CPU worker.
struct RareKeyJob {
  Digest digest;
  size_t key_bytes = 0;
  /// A SubjectPublicKeyInfo of `key_bytes`, and then the signature as OpenSSL takes it.
  ByteView data;
};

/// The part of a back end that does these jobs, on the terms of Backend::verify().
class KeyedVerifier {
 public:
  KeyedVerifier() = default;
  KeyedVerifier(const KeyedVerifier&) = delete;
  KeyedVerifier& operator=(const KeyedVerifier&) = delete;
  virtual ~KeyedVerifier() = default;

  /// If not, it must get only Rapid and RSA jobs, whose keys are public.
  virtual bool takes_secrets() const { return true; }
  virtual bool takes_rapid() const { return true; }

  virtual void verify(std::span<const RapidJob> jobs, std::span<Verdict> verdicts) = 0;
  virtual void verify(std::span<const HmacJob> jobs, std::span<Verdict> verdicts) = 0;
  virtual void verify(std::span<const DkemaJob> jobs, std::span<Verdict> verdicts) = 0;
  virtual void verify(std::span<const RsaJob> jobs, std::span<Verdict> verdicts) = 0;
};

}  // namespace v2xauth::crypto

#pragma once

#include "crypto/job.hpp"
#include "crypto/mac/dkema.hpp"
#include "crypto/rsa/rapid_key.hpp"
#include "crypto/rsa/signature_job.hpp"

/// The jobs other than ECDSA. A job shares ownership of its configured key, if it has one. Its `data` is a
/// view into the packet, so a holder that may outlive the packet must copy the bytes.
namespace v2xauth::crypto {

struct RapidJob {
  std::shared_ptr<const RapidKey> key;
  RapidToken token{};
  /// The first key->positions() entries must be within the key's table.
  RapidEntries entries{};
  /// The signature, as long as the modulus. It may be out of range.
  ByteView data;
};

/// The authenticated message is head || data.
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

/// The part of a back end that verifies the jobs above, under the same contract as Backend::verify().
class KeyedVerifier : public Interface {
 public:
  /// If false, the verifier must get no HMAC or DKEMA job, because their keys are secret.
  virtual bool takes_secrets() const { return true; }
  virtual bool takes_rapid() const { return true; }

  virtual void verify(std::span<const RapidJob> jobs, std::span<Verdict> verdicts) = 0;
  virtual void verify(std::span<const HmacJob> jobs, std::span<Verdict> verdicts) = 0;
  virtual void verify(std::span<const DkemaJob> jobs, std::span<Verdict> verdicts) = 0;
  virtual void verify(std::span<const RsaJob> jobs, std::span<Verdict> verdicts) = 0;
};

}  // namespace v2xauth::crypto

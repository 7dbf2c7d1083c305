#pragma once

#include "schemes/dot2/trust/certificate.hpp"
#include "schemes/dot2/wire/signed_data.hpp"

namespace v2xauth::dot2 {

/// Builds the ECDSA jobs for messages. It batches them, since several messages hash faster together.
class MessageJobs {
 public:
  /// The next finish() completes `job`. It, `signer` and the message's bytes must stay valid until then.
  /// `key` is the signer's public key, passed separately because an implicit certificate does not contain it.
  void add(const wire::SignedData& data, const Certificate& signer, const crypto::PublicKey& key,
           crypto::EcdsaJob& job);
  void finish();

 private:
  struct Unfinished {
    const Certificate* signer;
    crypto::EcdsaJob* job;
  };

  std::vector<Unfinished> unfinished_;
  std::vector<ByteView> inputs_;
  std::vector<Bytes32> digests_;
  std::vector<std::array<uint8_t, 2 * sizeof(Bytes32)>> both_hashes_;
};

/// Builds the job for a single message.
crypto::EcdsaJob message_job(const wire::SignedData& data, const Certificate& signer,
                             const crypto::PublicKey& key);

}  // namespace v2xauth::dot2

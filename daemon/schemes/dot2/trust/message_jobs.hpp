#pragma once

#include "schemes/dot2/trust/certificate.hpp"
#include "schemes/dot2/wire/signed_data.hpp"

namespace v2xauth::dot2 {

/// Makes the jobs that check messages' signatures. It gathers several, since they hash faster together.
class MessageJobs {
 public:
  /// `job` is set by the next finish(), and all that the arguments point to must last until then. `key` is
  /// the signer's, which an implicit certificate does not hold.
  void add(const wire::SignedData& data, const Certificate& signer, const crypto::PublicKey& key,
           crypto::EcdsaJob& job);
  void finish();

 private:
  struct Unfinished {
    crypto::PublicKey key;
    wire::Signature signature;
    const Certificate* signer;
    crypto::EcdsaJob* job;
  };

  std::vector<Unfinished> unfinished_;
  std::vector<ByteView> inputs_;
  std::vector<Bytes32> digests_;
  std::vector<std::array<uint8_t, 2 * sizeof(Bytes32)>> both_hashes_;
};

/// The same for one message.
crypto::EcdsaJob message_job(const wire::SignedData& data, const Certificate& signer,
                             const crypto::PublicKey& key);

}  // namespace v2xauth::dot2

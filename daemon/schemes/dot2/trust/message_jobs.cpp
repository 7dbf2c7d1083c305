#include "schemes/dot2/trust/message_jobs.hpp"

#include "crypto/hash/hash.hpp"

namespace v2xauth::dot2 {

void MessageJobs::add(const wire::SignedData& data, const Certificate& signer, const crypto::PublicKey& key,
                      crypto::EcdsaJob& job) {
  if (has_384_bits(key.curve) || !data.header.encryption_key.is_canonical()) {
    job = message_job(data, signer, key);
    return;
  }
  job = signature_job(key, {}, data.signature);
  unfinished_.push_back({&signer, &job});
  inputs_.push_back(data.to_be_signed);
}

/// Computes the two hashes of signed_digest(), each for all the messages at once.
void MessageJobs::finish() {
  const size_t count = unfinished_.size();
  digests_.resize(count);
  both_hashes_.resize(count);
  crypto::sha256_each(inputs_, digests_);
  for (size_t i = 0; i < count; ++i) {
    uint8_t* const second = std::ranges::copy(digests_[i], both_hashes_[i].data()).out;
    std::copy_n(unfinished_[i].signer->hash().begin(), sizeof(Bytes32), second);
    inputs_[i] = both_hashes_[i];
  }
  crypto::sha256_each(inputs_, digests_);
  for (size_t i = 0; i < count; ++i) std::ranges::copy(digests_[i], unfinished_[i].job->digest.begin());
  unfinished_.clear();
  inputs_.clear();
}

crypto::EcdsaJob message_job(const wire::SignedData& data, const Certificate& signer,
                             const crypto::PublicKey& key) {
  Bytes canonical;
  if (!data.header.encryption_key.is_canonical())
    wire::write_with_canonical_points(data.to_be_signed, {data.header.encryption_key}, canonical);
  const ByteView to_be_signed = canonical.empty() ? data.to_be_signed : canonical;
  return signature_job(key, signed_digest(key.curve, to_be_signed, signer.hash()), data.signature);
}

}  // namespace v2xauth::dot2

#include "trust/dot2_signature.hpp"

#include <algorithm>

#include "crypto/hash.hpp"
#include "crypto/p256/numbers.hpp"

namespace v2xauth::trust {

Bytes32 signed_digest(ByteView to_be_signed, const Bytes32& signer_hash) {
  const Bytes32 data_hash = crypto::sha256(to_be_signed);
  std::array<uint8_t, 64> both{};
  std::copy(signer_hash.begin(), signer_hash.end(),
            std::copy(data_hash.begin(), data_hash.end(), both.begin()));
  return crypto::sha256(both);
}

crypto::EcdsaJob signature_job(const crypto::PublicKey& key, const Bytes32& digest,
                               const wire::Signature& signature) {
  namespace p256 = crypto::p256;
  // The wire carries the x of the signer's point R, which is r only once it is reduced.
  const p256::U256 r = p256::reduce_once(p256::from_bytes(to_bytes32(signature.r.x)), 0, p256::order.value);
  return {key, digest, p256::to_bytes(r), to_bytes32(signature.s)};
}

}  // namespace v2xauth::trust

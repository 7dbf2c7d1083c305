#include "schemes/dot2/trust/signature.hpp"

#include "crypto/curve_facts.hpp"
#include "crypto/hash/hash.hpp"

namespace v2xauth::dot2 {

using crypto::CurveNumber;

CurveNumber signed_digest(Curve curve, ByteView to_be_signed, const CurveNumber& signer_hash) {
  const CurveNumber data_hash = crypto::hash_for(curve, to_be_signed);
  std::array<uint8_t, 2 * sizeof(CurveNumber)> both;
  std::copy(data_hash.begin(), data_hash.end(), both.begin());
  std::copy(signer_hash.begin(), signer_hash.end(),
            both.begin() + static_cast<ptrdiff_t>(number_bytes(curve)));
  return crypto::hash_for(curve, ByteView(both).first(2 * number_bytes(curve)));
}

crypto::EcdsaJob signature_job(const crypto::PublicKey& key, const CurveNumber& digest,
                               const wire::Signature& signature) {
  const Curve curve = key.curve;
  if (signature.curve() != curve) return {key, digest};
  // The packet carries the x coordinate of the point R, which must be reduced modulo n to give r.
  return {key, digest, crypto::reduced_mod_order(curve, crypto::to_curve_number(curve, signature.r.x)),
          crypto::to_curve_number(curve, signature.s)};
}

}  // namespace v2xauth::dot2

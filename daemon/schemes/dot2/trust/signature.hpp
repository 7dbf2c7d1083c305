#pragma once

#include "crypto/job.hpp"
#include "schemes/dot2/wire/keys.hpp"

namespace v2xauth::dot2 {

/// What IEEE 1609.2 signs: H(H(data) || H(signer's canonical certificate)), with the hash of the signer's
/// curve. For a self-signed certificate, the second input is empty and is still hashed. The same formula
/// gives the factor of an implicit certificate.
crypto::CurveNumber signed_digest(Curve curve, ByteView to_be_signed, const crypto::CurveNumber& signer_hash);

/// A signature on another curve than the key's gives a job that fails.
crypto::EcdsaJob signature_job(const crypto::PublicKey& key, const crypto::CurveNumber& digest,
                               const wire::Signature& signature);

}  // namespace v2xauth::dot2

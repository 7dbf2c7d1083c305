#pragma once

#include "crypto/job.hpp"
#include "schemes/dot2/wire/keys.hpp"

namespace v2xauth::dot2 {

/// Returns what is signed (IEEE 1609.2, clause 5.3.1): H(H(data) || H(signer's canonical certificate)), where
/// H is the hash for the signer's curve. A self-signed certificate hashes the empty string as the second
/// input. The same formula gives the scalar that reconstructs an implicit certificate's key.
crypto::CurveNumber signed_digest(Curve curve, ByteView to_be_signed, const crypto::CurveNumber& signer_hash);

/// If the signature and the key are on different curves, the returned job fails verification.
crypto::EcdsaJob signature_job(const crypto::PublicKey& key, const crypto::CurveNumber& digest,
                               const wire::Signature& signature);

}  // namespace v2xauth::dot2

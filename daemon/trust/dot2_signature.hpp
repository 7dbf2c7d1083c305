#pragma once

#include "crypto/job.hpp"
#include "wire/dot2_keys.hpp"

namespace v2xauth::trust {

/// What IEEE 1609.2 signs: H(H(data) || H(signer's canonical certificate)). For a self-signed
/// certificate, the second input is empty and is still hashed.
Bytes32 signed_digest(ByteView to_be_signed, const Bytes32& signer_hash);

/// The check of a P-256 signature.
crypto::EcdsaJob signature_job(const crypto::PublicKey& key, const Bytes32& digest,
                               const wire::Signature& signature);

}  // namespace v2xauth::trust

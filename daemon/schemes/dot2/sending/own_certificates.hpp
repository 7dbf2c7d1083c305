#pragma once

#include "schemes/dot2/trust/certificate_store.hpp"

/// What the trust in force says of the certificates that a station itself sends.
namespace v2xauth::dot2 {

/// Checks the chain as a receiver would, except for revocation. That takes a signature check for each link.
std::optional<Refusal> check_own_chain(CertificateStore& store, ByteView certificate);

/// Returns `revoked`, or `overload` if a list cannot answer yet. A linkage value is looked up only from two
/// days before its certificate begins, since each week takes time and memory to expand.
std::optional<Refusal> check_own_revocation(CertificateStore& store, ByteView certificate, WallTime now);

/// The authorities below the anchors that are known, well signed and unrevoked.
std::vector<CertificatePtr> authorities_in_force(CertificateStore& store);

}  // namespace v2xauth::dot2

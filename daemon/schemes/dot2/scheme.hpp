#pragma once

#include "scheme/policy.hpp"
#include "scheme/scheme.hpp"
#include "schemes/dot2/settings.hpp"
#include "schemes/dot2/trust/certificate_store.hpp"

namespace v2xauth::dot2 {

/// Signed data of IEEE 1609.2 and its European profile, ETSI TS 103 097. Records call it `etsi` or
/// `ieee`, by the signed PSID. It also takes the unsigned messages of both.
///
/// The arguments must outlast the scheme. They may change while no packet is in flight.
scheme::Registration make_scheme(CertificateStore& certificates, const scheme::Policy& policy,
                                 const Settings& settings);

/// Returns a function that gives the `ReplayEntry::signer` of each revoked signer, or nothing if no list has
/// changed since its last call.
std::function<std::vector<uint64_t>()> watch_revocations(CertificateStore& certificates);

}  // namespace v2xauth::dot2

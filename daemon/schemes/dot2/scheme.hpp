#pragma once

#include "scheme/policy.hpp"
#include "scheme/scheme.hpp"
#include "schemes/dot2/settings.hpp"
#include "schemes/dot2/trust/certificate_store.hpp"

namespace v2xauth::dot2 {

/// Creates the scheme for IEEE 1609.2 signed data and its European profile, ETSI TS 103 097, and for their
/// unsigned messages. Records name it `etsi` or `ieee`, by the signed PSID. The arguments must outlive the
/// scheme, and may change only while no packet is in flight.
scheme::Registration make_scheme(const CertificateStore& certificates, const scheme::Policy& policy,
                                 const Settings& settings, size_t partitions = 1);

}  // namespace v2xauth::dot2

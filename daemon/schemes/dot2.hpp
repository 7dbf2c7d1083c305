#pragma once

#include "base/judging_clock.hpp"
#include "schemes/freshness.hpp"
#include "schemes/scheme.hpp"
#include "trust/certificate_store.hpp"

namespace v2xauth::schemes {

/// Signed data of IEEE 1609.2 and its European profile, ETSI TS 103 097. Records call it `etsi` or
/// `ieee`, by the signed PSID.
std::unique_ptr<Scheme> make_dot2_scheme(trust::CertificateStore certificates, FreshnessPolicy freshness,
                                         JudgingClock clock);

}  // namespace v2xauth::schemes

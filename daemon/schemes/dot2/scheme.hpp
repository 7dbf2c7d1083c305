#pragma once

#include "scheme/policy.hpp"
#include "scheme/scheme.hpp"
#include "schemes/dot2/trust/certificate_store.hpp"

namespace v2xauth::keyed {
class KeyRing;
}

namespace v2xauth::dot2 {

/// Signed data of IEEE 1609.2 and its European profile, ETSI TS 103 097. Records call it `etsi` or
/// `ieee`, by the signed PSID. It also takes the unsigned messages of both.
///
/// The store must outlast the scheme. It may adopt new trust between calls. So must the ring, if there is
/// one, which gets the key updates that are verified.
std::unique_ptr<scheme::Scheme> make_dot2_scheme(CertificateStore& certificates, scheme::Policy policy,
                                                 keyed::KeyRing* keys = nullptr);

}  // namespace v2xauth::dot2

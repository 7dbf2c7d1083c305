#pragma once

#include "scheme/signer.hpp"
#include "schemes/dot2/credential.hpp"

namespace v2xauth::dot2 {

/// CAMs (ETSI TS 103 097, clause 7.1.1) and BSMs carry the certificate once a second, and its digest in
/// between. Other messages always carry the certificate.
std::unique_ptr<scheme::Signer> make_dot2_signer(Credential credential);

}  // namespace v2xauth::dot2

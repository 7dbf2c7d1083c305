#pragma once

#include "schemes/dot2/credential.hpp"
#include "scheme/signer.hpp"

namespace v2xauth::signing {

/// CAMs and BSMs carry the certificate once a second, and its digest in between. Other messages always carry
/// it.
std::unique_ptr<Signer> make_dot2_signer(Credential credential);

}  // namespace v2xauth::signing

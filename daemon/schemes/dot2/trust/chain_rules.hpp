#pragma once

#include "schemes/dot2/trust/chain.hpp"

/// The rules for a valid chain (IEEE 1609.2, clause 5.1) that depend on neither the time nor a message.
///
/// Anyone can send a chain that names a real anchor, and comparing permissions takes quadratic time. So only
/// check_links() runs on unverified input. The permission checks wait until all signatures are valid.
namespace v2xauth::dot2 {

/// Checks that each certificate is of a supported kind, and that its issuer may issue certificates and has a
/// validity period that contains the subject's.
std::optional<Refusal> check_links(const Chain& chain);

/// Refuses the chain if a signature in it is known to be invalid, and names the highest such certificate.
std::optional<Refusal> check_known_signatures(const Chain& chain);

/// Checks that each certificate is valid alone, and within its issuers' regions and issuing permissions.
std::optional<Refusal> check_delegations(const Chain& chain);

/// Runs check_delegations(), and checks that every CA grants each of the signer's appPermissions.
std::optional<Refusal> check_signing_permissions(const Chain& chain);

}  // namespace v2xauth::dot2

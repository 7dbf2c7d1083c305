#pragma once

#include "schemes/dot2/trust/chain.hpp"
#include "schemes/dot2/wire/certificate.hpp"
#include "schemes/dot2/wire/permissions.hpp"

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

/// Checks a certificate alone against the constraints and notes of IEEE 1609.2's ASN.1. Returns the end of
/// the sentence "the certificate ...", or null if it is valid. The parser does not make these checks, so that
/// one invalid certificate does not invalidate a whole trust list.
const char* invalid_field(const wire::Certificate& certificate);

/// Whether `issuer` lets a certificate `depth` links below it sign messages with `permission`.
bool grants(const wire::IssuingGroups& issuer, const wire::Permission& permission, size_t depth);

/// Whether `issuer` could itself grant every PSID and SSP in `delegated`, a group of a subordinate CA. Chain
/// lengths are left to grants(), which is checked for each signer against every CA above it.
bool may_delegate(const wire::IssuingGroups& issuer, const wire::IssuingGroup& delegated);

}  // namespace v2xauth::dot2

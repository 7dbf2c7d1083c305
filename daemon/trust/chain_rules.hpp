#pragma once

#include "trust/certificate.hpp"

/// The rules that a chain must keep, apart from its signatures. A chain starts with the signer and ends
/// with the anchor. No rule depends on the time or on a message, so each chain is checked once.
namespace v2xauth::trust {

using Chain = std::vector<CertificatePtr>;

/// Why the certificate's own key cannot be used yet, if so.
std::optional<Refusal> check_key_is_handled(const Certificate& certificate);

/// Each certificate is of a kind that is handled, has a real key, and lies within its issuer.
std::optional<Refusal> check_links(const Chain& chain);

/// Every authority above the signer grants each of its permissions, at that depth.
std::optional<Refusal> check_signer_permissions(const Chain& chain);

/// The refusal for a certificate whose issuer's signature was found to be invalid.
Refusal bad_signature_on(const Certificate& certificate);

}  // namespace v2xauth::trust

#pragma once

#include "trust/certificate.hpp"

/// The rules that a chain must keep. None depends on the time or on a message.
///
/// Anyone can send a chain that names a real anchor, and comparing permissions takes quadratic time. So
/// only check_links() runs on a stranger's word; the permissions wait until every signature is known good.
namespace v2xauth::trust {

/// From the signer to the anchor.
using Chain = std::vector<CertificatePtr>;

/// Why the certificate's own key cannot be used, if so.
std::optional<Refusal> check_key_is_handled(const Certificate& certificate);

/// Each certificate is of a kind that is handled, has a real key, and comes from one that may issue and is
/// valid for all of its own time.
std::optional<Refusal> check_links(const Chain& chain);

// The rest follow the `issuer` of each certificate.

/// Names the highest certificate whose signature has been found wrong.
std::optional<Refusal> check_known_signatures(const Certificate& lowest);

/// No authority claims issuing permissions that its issuer lacks.
std::optional<Refusal> check_delegations(Certificate& lowest);

/// check_delegations(), and every authority grants each of the signer's permissions at that depth.
const std::optional<Refusal>& check_signing_permissions(Certificate& signer);

}  // namespace v2xauth::trust

#pragma once

#include "schemes/dot2/trust/chain.hpp"

/// The rules that a chain must keep. None depends on the time or on a message.
///
/// Anyone can send a chain that names a real anchor, and comparing permissions takes quadratic time. So
/// of these, only check_links() runs on a stranger's word. The rest wait until every signature is known good,
/// after which one side of each comparison is a real authority's.
namespace v2xauth::dot2 {

/// Each certificate is of a kind that is handled, and comes from one that may issue and is valid for all
/// of its own time.
std::optional<Refusal> check_links(const Chain& chain);

/// Names the highest certificate whose signature has been found wrong.
std::optional<Refusal> check_known_signatures(const Chain& chain);

/// No certificate is invalid by itself, or claims a region or issuing permissions that those above it lack.
std::optional<Refusal> check_delegations(const Chain& chain);

/// check_delegations(), and every authority grants each of the signer's permissions at that depth.
std::optional<Refusal> check_signing_permissions(const Chain& chain);

}  // namespace v2xauth::dot2

#pragma once

#include "schemes/dot2/trust/chain.hpp"

namespace v2xauth::dot2 {

/// The certificates that a CRL may revoke (for IEEE lists, see IEEE 1609.2, clause 5.1.3.2).
struct RevocationScope {
  /// The certificate must be this CA, or be issued below it.
  HashedId8 authority{};
  /// For an IEEE list, the certificate must also have this crlSeries, and `authority` or `craca` as cracaId.
  std::optional<uint16_t> series;
  HashedId8 craca{};

  bool operator==(const RevocationScope&) const = default;
};

/// Sets `scope` to what the list's signer may revoke, or returns why it may not sign the list. The signer's
/// chain must reach an anchor. Some deployed IEEE lists have PSID 35, and a signer that names itself as CRACA
/// (Certificate Revocation Authorization CA) without being a CA. They are accepted only `from_operator`.
std::optional<Refusal> find_scope(const wire::RevocationList& list, uint64_t psid, const Certificate& signer,
                                  bool from_operator, RevocationScope& scope);

/// Whether `scope` includes the certificate at `depth` in the chain.
bool is_in_scope(const RevocationScope& scope, const Chain& chain, size_t depth);

}  // namespace v2xauth::dot2

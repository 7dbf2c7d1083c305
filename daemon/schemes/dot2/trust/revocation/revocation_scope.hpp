#pragma once

#include "schemes/dot2/trust/chain.hpp"

namespace v2xauth::dot2 {

/// The certificates that a list has a say over.
struct RevocationScope {
  /// It is this authority, or lies below it.
  HashedId8 authority{};
  /// For an IEEE list, the certificate must also name this series, and by HashedId3 the authority or the
  /// list's own CRACA.
  std::optional<uint16_t> series;
  HashedId8 craca{};

  bool operator==(const RevocationScope&) const = default;
};

/// What the signer of a list is entitled to revoke, or why it is not. The signer's chain must reach an
/// anchor. Some IEEE lists in the field have PSID 35, and a signer that calls itself their CRACA without
/// being an authority. Those are taken only `from_operator`.
std::optional<Refusal> find_scope(const wire::RevocationList& list, uint64_t psid, const Certificate& signer,
                                  bool from_operator, RevocationScope& scope);

/// Whether the scope has the certificate at that distance from the signer.
bool is_in_scope(const RevocationScope& scope, const Chain& chain, size_t depth);

}  // namespace v2xauth::dot2

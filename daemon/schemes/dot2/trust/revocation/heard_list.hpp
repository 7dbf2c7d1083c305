#pragma once

#include "schemes/dot2/trust/revocation/revocation_scope.hpp"

namespace v2xauth::dot2 {

/// A revocation list (CRL) received over the air, whose signature and signer have passed their checks.
struct HeardList {
  uint64_t psid = 0;
  Bytes payload;
  RevocationScope scope;
  /// The signer's chain, from the trust anchor down.
  std::vector<HashedId8> chain;

  bool operator==(const HeardList&) const = default;

  /// The format in which the list is saved in the state directory.
  Bytes encoding() const;
  static std::optional<HeardList> decode(ByteView encoding);
};

/// Returns the lists of the signer that must give one up when there are too many. At each level of the PKI it
/// picks the branch with the most lists, so a CA cannot evict another's lists by creating many signers.
std::vector<const HeardList*> lists_of_heaviest_signer(std::vector<const HeardList*> lists);

}  // namespace v2xauth::dot2

#pragma once

#include "schemes/dot2/trust/revocation/revocation_scope.hpp"

namespace v2xauth::dot2 {

/// A revocation list that came by air, and whose signature and signer have passed.
struct HeardList {
  uint64_t psid = 0;
  Bytes payload;
  RevocationScope scope;
  /// From the anchor down to its signer.
  std::vector<HashedId8> chain;

  bool operator==(const HeardList&) const = default;

  /// For the state directory.
  Bytes encoding() const;
  static std::optional<HeardList> decode(ByteView encoding);
};

/// Of too many lists, those of the signer who should give one up. From the anchors down, it follows the
/// branch that holds the most, so no authority keeps out another's list, however many signers it makes.
std::vector<const HeardList*> lists_of_heaviest_signer(std::vector<const HeardList*> lists);

}  // namespace v2xauth::dot2

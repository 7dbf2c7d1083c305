#pragma once

#include "schemes/dot2/trust/certificate.hpp"
#include "schemes/dot2/trust/signed_list.hpp"

namespace v2xauth::dot2 {

/// Why the signer, which holds PSID 624 and chains, may not issue this trust list. Roots are listed only by a
/// self-signed certificate of the operator's, and each kind of entry takes its bit in the SSP.
std::optional<Refusal> check_may_list(const wire::TrustList& list, const Certificate& signer);

/// Whether the first list was made before the second. Sequence numbers wrap, so times count first.
bool is_older(const SignedList& a, const SignedList& b);

/// Whether the two are editions of the same list, given that they have one signer.
bool are_alike(const SignedList& a, const SignedList& b);

/// Whether it is a root's delta with a deletion.
bool deletes_authorities(const SignedList& list);

/// What one signer's trust lists add up to.
struct Listed {
  struct Entry {
    const SignedList* list;
    wire::Certificate certificate;
  };

  /// Roots and authorities.
  std::vector<Entry> entries;
  /// The HashedId8 of each certificate that was deleted, and not added again.
  std::vector<ByteView> deleted;
  /// The last list that counts.
  const SignedList* latest = nullptr;
  std::vector<std::string> warnings;
};

/// The newest full list, with the deltas that follow it. After a gap, a delta only deletes.
Listed merge_trust_lists(std::vector<const SignedList*> lists);

}  // namespace v2xauth::dot2

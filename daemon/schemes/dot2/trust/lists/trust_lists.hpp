#pragma once

#include "schemes/dot2/trust/certificate.hpp"
#include "schemes/dot2/trust/lists/signed_list.hpp"

namespace v2xauth::dot2 {

/// Whether the signer holds PSID 624 with an SSP that allows entries of this role.
bool may_list(const Certificate& signer, wire::TrustList::Role role);

/// Checks that a signer with a valid chain and PSID 624 may issue this trust list (ETSI TS 102 941, clauses
/// 6.3.1 and 6.3.2). It must be a trust anchor, and its SSP must allow each kind of entry.
std::optional<Refusal> check_may_list(const wire::TrustList& list, const Certificate& signer);

/// Whether the first list was made before the second. Sequence numbers wrap, so times count first.
bool is_older(const SignedList& a, const SignedList& b);

/// Whether the two are editions of the same list, given that they have one signer.
bool are_same_series(const SignedList& a, const SignedList& b);

/// Whether the list is a root CA's delta list that contains a deletion.
bool deletes_authorities(const SignedList& list);

/// The combined result of one signer's trust lists.
struct MergedTrustList {
  struct Entry {
    const SignedList* list;
    wire::Certificate certificate;
    std::string_view url;
  };

  /// The listed root and subordinate CAs.
  std::vector<Entry> entries;
  std::vector<Entry> managers;
  std::vector<wire::TrustList::Centre> centres;
  /// The HashedId8 of each certificate that was deleted, and not added again.
  std::vector<ByteView> deleted;
  /// The most recent list that was applied in full.
  const SignedList* latest = nullptr;
  std::vector<std::string> warnings;
};

/// Merges the newest full list and its deltas (TS 102 941, clause 6.3.4). After a gap, deltas only delete.
MergedTrustList merge_trust_lists(std::vector<const SignedList*> lists);

}  // namespace v2xauth::dot2

#pragma once

#include "schemes/dot2/trust/revocation/heard_list.hpp"
#include "schemes/dot2/trust/revocation/linkage_index.hpp"
#include "schemes/dot2/wire/signed_data.hpp"

namespace v2xauth::dot2 {

/// All revocations in force. They accumulate: a later list never undoes an earlier one. Several threads
/// may make checks at once, but not while a list is added.
class Revocations {
 public:
  explicit Revocations(bool has_deadlines = false, unsigned period_in_use = 0)
      : has_deadlines_(has_deadlines), period_in_use_(period_in_use) {}

  /// `source` ends the sentence "the certificate is ...".
  void add(const wire::RevocationList& list, const RevocationScope& scope, std::string source);
  /// Adds a list received over the air, unless it is a repeat. When there are too many, it evicts a list that
  /// a full one has made obsolete, or else the oldest list of the signer with the most. Returns false if that
  /// is the new list. `can_wait` allows the time to expand a long list for the current period.
  bool add_heard(HeardList heard, bool can_wait = false);
  std::vector<const HeardList*> heard() const;
  /// Returns a counter that grows with every change to the lists.
  uint64_t generation() const { return generation_; }
  /// Replaces the lists from the trust directory with those of `loaded`, and keeps those from the air.
  void adopt(Revocations loaded);

  /// Returns `revoked` if any certificate of an anchored chain is listed. `is_genuine` says that an implicit
  /// signer has made a valid signature. A genuine certificate gets `overload` if a list cannot answer yet.
  std::optional<Refusal> check(const Chain& chain, bool is_genuine);
  /// Returns the cached result of check() for the signer under the current lists, without a look-up.
  std::optional<Refusal> cached_result(const Certificate& signer) const {
    return signer.revocation.is_valid_for(generation_) ? signer.revocation.refusal() : std::nullopt;
  }

 private:
  struct List {
    RevocationScope scope;
    std::string source;
    wire::RevocationList::Kind kind;
    link::ItsTime issued;
    bool is_full;
    /// Set only for a list that was received over the air.
    std::unique_ptr<HeardList> heard;
    /// Sorted. A HashedId8 is padded with two leading zero bytes.
    std::vector<HashedId10> ids;
    std::unique_ptr<LinkageIndex> linkage;
  };

  void index(List& entry, const wire::RevocationList& list, unsigned period) const;
  std::vector<List>::iterator list_to_evict();
  static RevocationStatus look_up(List& list, const Chain& chain, size_t depth, bool is_genuine);

  bool has_deadlines_;
  unsigned period_in_use_;
  /// The basis on which each certificate caches its revocation result.
  uint64_t generation_ = 1;
  std::vector<List> lists_;
};

}  // namespace v2xauth::dot2

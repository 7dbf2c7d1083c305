#pragma once

#include "schemes/dot2/trust/revocation/heard_list.hpp"
#include "schemes/dot2/trust/revocation/linkage_index.hpp"
#include "schemes/dot2/wire/signed_data.hpp"

namespace v2xauth::dot2 {

/// Every revocation that applies. They add up: a later list does not undo an earlier one. For one thread at
/// a time.
class Revocations {
 public:
  explicit Revocations(bool has_deadlines = false, unsigned period_in_use = 0)
      : has_deadlines_(has_deadlines), period_in_use_(period_in_use) {}

  /// `source` ends the sentence "the certificate is ...".
  void add(const wire::RevocationList& list, const RevocationScope& scope, std::string source);
  /// A list from the air. A repeat changes nothing. When there is no room, a list that a full one has made
  /// obsolete gives way, or else the oldest of the signer who has the most. Returns false if that is this
  /// one. `can_wait` allows the work of making a long list ready for the present period.
  bool add_heard(HeardList heard, bool can_wait = false);
  std::vector<const HeardList*> heard() const;
  /// It grows with every change of the lists.
  uint64_t generation() const { return generation_; }
  /// Takes the lists of `loaded` in place of those that did not come from the air.
  void adopt(Revocations loaded);

  /// `revoked` if any link of an anchored chain is. An implicit signer `is_real` only with a good signature.
  /// If it is, and a list cannot answer yet, the result is `overload`.
  std::optional<Refusal> check(const Chain& chain, bool is_real);
  /// What check() has found of the signer under the present lists, without any work.
  std::optional<Refusal> already_found(const Certificate& signer) const {
    return signer.revocation.rests_on(generation_) ? signer.revocation.refusal() : std::nullopt;
  }

 private:
  struct List {
    RevocationScope scope;
    std::string source;
    wire::RevocationList::Kind kind;
    link::ItsTime issued;
    bool is_full;
    /// Null for a list from the trust directory.
    std::unique_ptr<HeardList> heard;
    /// Sorted. A HashedId8 has two zeros in front.
    std::vector<HashedId10> ids;
    std::unique_ptr<LinkageIndex> linkage;
  };

  void index(List& entry, const wire::RevocationList& list, unsigned period) const;
  std::vector<List>::iterator least_needed_heard();
  static Listing look_up(List& list, const Chain& chain, size_t depth, bool is_real);

  bool has_deadlines_;
  unsigned period_in_use_;
  /// The basis of every certificate's finding. It changes with the lists.
  uint64_t generation_ = 1;
  std::vector<List> lists_;
};

}  // namespace v2xauth::dot2

#include "schemes/dot2/trust/lists/trust_lists.hpp"

#include <fmt/format.h>

#include "link/services/services.hpp"

namespace v2xauth::dot2 {
namespace {

using Role = wire::TrustList::Role;

const wire::TrustList& content_of(const SignedList* list) { return list->trust.value(); }

void apply(const SignedList* list, bool may_add, MergedTrustList& listed) {
  for (const wire::TrustList::Centre& centre : content_of(list).centres) {
    if (centre.roots.empty())
      std::erase_if(listed.centres, [&](const auto& other) { return other.url == centre.url; });
    if (may_add) listed.centres.push_back(centre);
  }
  for (const wire::TrustList::Command& command : content_of(list).commands) {
    if (command.added && !may_add) continue;
    if (command.added) {
      const HashedId8 id = id_of(*command.added);
      std::erase_if(listed.deleted, [&](ByteView deleted) { return same_bytes(deleted, id); });
      (command.role == Role::manager ? listed.managers : listed.entries)
          .push_back({list, *command.added, command.url});
    } else {
      for (std::vector<MergedTrustList::Entry>* entries : {&listed.entries, &listed.managers}) {
        std::erase_if(*entries, [&](const MergedTrustList::Entry& entry) {
          return same_bytes(id_of(entry.certificate), command.deleted);
        });
      }
      listed.deleted.push_back(command.deleted);
    }
  }
}

}  // namespace

/// The SSP's second byte has a bit for each role (ETSI TS 102 941, annex B.2).
bool may_list(const Certificate& signer, Role role) {
  constexpr std::array<uint8_t, 5> bit_of_role = {0x40, 0x20, 0x10, 0x08, 0x80};
  const std::optional<wire::Permission> held = signer.fields().permission_for(link::psid::etsi_trust_list);
  return held && (held->kind == wire::Permission::Kind::absent ||
                  (held->ssp.size() > 1 && (held->ssp[1] & bit_of_role.at(static_cast<size_t>(role))) != 0));
}

std::optional<Refusal> check_may_list(const wire::TrustList& list, const Certificate& signer) {
  const auto not_entitled = [](const char* reason) { return Refusal{Outcome::not_permitted, reason}; };
  if (!signer.is_anchor) return not_entitled("its signer is not a root or a trust list manager");
  for (const wire::TrustList::Command& command : list.commands) {
    if (!command.added) continue;
    const bool is_top = command.role == Role::root || command.role == Role::manager;
    if (is_top != list.is_from_manager)
      return not_entitled("only a manager lists roots, and only a root lists authorities");
    if (is_top != command.added->self_signed() && command.role != Role::manager) {
      return not_entitled("a root on a list must be self-signed, and an authority must not");
    }
    if (!may_list(signer, command.role))
      return not_entitled("its signer's SSP does not allow entries of this kind");
  }
  return std::nullopt;
}

bool is_older(const SignedList& a, const SignedList& b) {
  if (a.issued() != b.issued()) return a.issued() < b.issued();
  if (a.trust && b.trust && a.trust->sequence != b.trust->sequence) {
    return static_cast<int8_t>(a.trust->sequence - b.trust->sequence) < 0;
  }
  return a.next_update() < b.next_update();
}

bool are_same_series(const SignedList& a, const SignedList& b) {
  if (a.trust && b.trust) return a.trust->is_from_manager == b.trust->is_from_manager;
  return a.revocations && b.revocations && a.revocations->kind == b.revocations->kind &&
         a.revocations->series == b.revocations->series;
}

bool deletes_authorities(const SignedList& list) {
  return list.trust && !list.trust->is_from_manager && !list.trust->is_full &&
         std::ranges::any_of(list.trust->commands,
                             [](const wire::TrustList::Command& command) { return !command.added; });
}

MergedTrustList merge_trust_lists(std::vector<const SignedList*> lists) {
  MergedTrustList listed;
  for (const SignedList* list : lists) {
    if (content_of(list).is_full && (listed.latest == nullptr || is_older(*listed.latest, *list)))
      listed.latest = list;
  }
  const SignedList* const full = listed.latest;
  if (full != nullptr) {
    // Earlier deletions stay in force, unless the full list adds the certificate again.
    for (const SignedList* list : lists) {
      if (is_older(*list, *full) || content_of(list).sequence == content_of(full).sequence)
        apply(list, false, listed);
    }
    apply(full, true, listed);
  }

  const auto steps_ahead = [&](const SignedList* list) {
    return static_cast<uint8_t>(content_of(list).sequence -
                                (full != nullptr ? content_of(full).sequence : 0));
  };
  std::erase_if(lists, [&](const SignedList* list) {
    const bool is_obsolete = full != nullptr && is_older(*list, *full);
    if (is_obsolete && content_of(list).is_full) {
      listed.warnings.push_back(fmt::format("{}: {} is newer, and is used instead", list->file, full->file));
    }
    return is_obsolete || content_of(list).is_full || (full != nullptr && steps_ahead(list) == 0);
  });
  std::sort(lists.begin(), lists.end(), [&](const SignedList* a, const SignedList* b) {
    return std::pair(steps_ahead(a), a->issued()) < std::pair(steps_ahead(b), b->issued());
  });

  unsigned reached = 0;
  for (const SignedList* delta : lists) {
    const bool follows = full != nullptr && steps_ahead(delta) <= reached + 1;
    apply(delta, follows, listed);
    if (follows) {
      reached = steps_ahead(delta);
      listed.latest = delta;
    } else {
      listed.warnings.push_back(
          fmt::format("{}: the list before this delta, number {}, is missing, so only its deletions apply",
                      delta->file, static_cast<uint8_t>(content_of(delta).sequence - 1)));
    }
  }
  return listed;
}

}  // namespace v2xauth::dot2

#pragma once

#include "schemes/keyed/hashchain/key.hpp"

/// Hands a group's new secret to all but its revoked members, by the complete-subtree method of Naor, Naor
/// and Lotspiech. A member needs no earlier update to read a later one.
namespace v2xauth::keyed {

/// Throws Error for a number that is revoked, or beyond the group's size.
GroupMember enrol(const GroupAuthority& authority, uint64_t number);

struct Rekeying {
  GroupAuthority authority;
  std::vector<KeyUpdate> updates;
};

/// Creates the next generation. Earlier revocations stay. Throws Error for a number beyond the group's size.
Rekeying rekey(const GroupAuthority& authority, std::span<const uint64_t> revoked, CompactTime start,
               CompactTime earlier_end);

/// Returns the new secret, or nothing if no entry of the update is for this member.
std::optional<Secret32> unwrap_secret(const GroupMember& member, const KeyUpdate& update);

}  // namespace v2xauth::keyed

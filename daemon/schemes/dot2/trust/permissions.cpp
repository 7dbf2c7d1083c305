#include "schemes/dot2/trust/chain_rules.hpp"

namespace v2xauth::dot2 {
namespace {

using wire::IssuingGroup;
using wire::IssuingGroups;
using wire::Permission;
using wire::PermissionRange;

bool lists(const PermissionRange& range, ByteView ssp) {
  return range.opaque.any([&](ByteView listed) { return same_bytes(listed, ssp); });
}

/// Whether the SSP has the issuer's value in each bit that the mask fixes. Their lengths may differ.
bool matches_bitmap(const PermissionRange& range, ByteView ssp) {
  for (size_t i = 0; i < range.bitmap_mask.size(); ++i) {
    const unsigned differing = i < ssp.size() ? ssp[i] ^ range.bitmap_value[i] : 0xffU;
    if ((differing & range.bitmap_mask[i]) != 0) return false;
  }
  return true;
}

bool covers(const PermissionRange& range, const Permission& permission) {
  switch (range.kind) {
    case PermissionRange::Kind::all: return true;
    case PermissionRange::Kind::opaque:  // An absent SSP counts as the empty string.
      return (permission.kind == Permission::Kind::opaque || permission.kind == Permission::Kind::absent) &&
             lists(range, permission.ssp);
    case PermissionRange::Kind::bitmap:
      return permission.kind == Permission::Kind::bitmap && matches_bitmap(range, permission.ssp);
    case PermissionRange::Kind::unknown: break;
  }
  return false;
}

bool covers(const PermissionRange& outer, const PermissionRange& inner) {
  if (outer.kind == PermissionRange::Kind::all) return true;
  if (outer.kind != inner.kind || outer.kind == PermissionRange::Kind::unknown) return false;
  if (outer.kind == PermissionRange::Kind::opaque) {
    return !inner.opaque.any([&](ByteView ssp) { return !lists(outer, ssp); });
  }
  if (!matches_bitmap(outer, inner.bitmap_value)) return false;
  for (size_t i = 0; i < std::min(outer.bitmap_mask.size(), inner.bitmap_mask.size()); ++i) {
    if ((outer.bitmap_mask[i] & ~inner.bitmap_mask[i]) != 0) return false;  // `inner` frees a fixed bit.
  }
  return true;
}

/// Whether some group that passes `applies` covers `wanted`. A PSID can be listed many times, and the choice
/// `all` of SubjectPermissions covers only PSIDs that no group lists.
template <class Wanted, class Applies>
bool some_group_covers(const IssuingGroups& groups, const Wanted& wanted, const Applies& applies) {
  bool listed = false;
  bool has_all = false;
  for (const IssuingGroup& group : groups) {
    has_all = has_all || (group.all && applies(group));
    for (const PermissionRange& range : group.ranges) {
      if (range.psid != wanted.psid) continue;
      if (applies(group) && covers(range, wanted)) return true;
      listed = true;
    }
  }
  return has_all && !listed;
}

}  // namespace

bool grants(const IssuingGroups& issuer, const Permission& permission, size_t depth) {
  return some_group_covers(issuer, permission, [&](const IssuingGroup& group) {
    const int64_t beyond_minimum = static_cast<int64_t>(depth) - group.min_chain_length;
    return group.for_applications && beyond_minimum >= 0 &&
           (group.chain_length_range == IssuingGroup::unlimited ||
            beyond_minimum <= group.chain_length_range);
  });
}

bool may_delegate(const IssuingGroups& issuer, const IssuingGroup& delegated) {
  if (delegated.all) return issuer.any([](const IssuingGroup& group) { return group.all; });
  return !delegated.ranges.any([&](const PermissionRange& range) {
    return !some_group_covers(issuer, range, [](const IssuingGroup&) { return true; });
  });
}

}  // namespace v2xauth::dot2

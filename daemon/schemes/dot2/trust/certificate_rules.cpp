#include "schemes/dot2/trust/chain_rules.hpp"

#include <set>

#include "schemes/dot2/trust/regions/shape.hpp"

namespace v2xauth::dot2 {
namespace {

constexpr size_t most_name_characters = 255;
constexpr size_t most_binary_id_bytes = 64;
constexpr size_t most_bitmap_ssp_bytes = 31;
constexpr size_t most_bitmap_range_bytes = 32;

const char* invalid_id(const wire::Certificate& certificate) {
  const auto starts_a_character = [](char byte) { return (byte & 0xc0) != 0x80; };
  const std::optional<ByteView>& binary = certificate.binary_id;
  if (certificate.has_unknown_id) return "has an unknown kind of id";
  if (static_cast<size_t>(std::ranges::count_if(certificate.name, starts_a_character)) > most_name_characters)
    return "has a name of more than 255 characters";
  if (!binary) return nullptr;
  if (binary->empty() || binary->size() > most_binary_id_bytes)
    return "has a binary id that is not 1 to 64 bytes long";
  return nullptr;
}

const char* invalid_permissions(const wire::Permissions& permissions) {
  std::set<uint64_t> psids;
  for (const wire::Permission& permission : permissions) {
    if (!psids.insert(permission.psid).second) return "holds a PSID twice";
    if (permission.kind == wire::Permission::Kind::bitmap && permission.ssp.size() > most_bitmap_ssp_bytes)
      return "has a bitmap SSP of more than 31 bytes";
  }
  return nullptr;
}

const char* invalid_groups(const wire::IssuingGroups& groups, int64_t least_chain_length) {
  size_t groups_for_all = 0;
  for (const wire::IssuingGroup& group : groups) {
    if (group.all && ++groups_for_all > 1) return "has two groups of permissions for all PSIDs";
    if (group.min_chain_length < least_chain_length) return "has a least chain length that is too small";
    if (group.chain_length_range < wire::IssuingGroup::unlimited)
      return "has a range of chain lengths below -1";
    for (const wire::PermissionRange& range : group.ranges) {
      if (range.kind != wire::PermissionRange::Kind::bitmap) continue;
      if (range.bitmap_mask.empty() || range.bitmap_mask.size() > most_bitmap_range_bytes)
        return "has an SSP mask that is not 1 to 32 bytes long";
    }
  }
  return nullptr;
}

const char* invalid_region(const wire::Region& region) {
  using Kind = wire::Region::Kind;
  if (region.kind == Kind::rectangles && region.rectangles.empty()) return "has a region of no rectangles";
  if (region.kind == Kind::countries && region.countries.empty()) return "has a region of no countries";
  for (const auto& [north_west, south_east] : region.rectangles) {
    if (north_west.latitude <= south_east.latitude || north_west.longitude == south_east.longitude)
      return "has a rectangle that is inverted or flat";
  }
  if (Shape(region).crosses_itself()) return "has a polygon that crosses or touches itself";
  return nullptr;
}

}  // namespace

const char* invalid_field(const wire::Certificate& certificate) {
  // minChainLength may be 0 only in certRequestPermissions, where the requester is itself the end entity.
  for (const char* problem :
       {invalid_id(certificate), invalid_permissions(certificate.permissions),
        invalid_groups(certificate.issuing, 1), invalid_groups(certificate.requesting, 0),
        certificate.region ? invalid_region(*certificate.region) : nullptr}) {
    if (problem != nullptr) return problem;
  }
  return nullptr;
}

}  // namespace v2xauth::dot2

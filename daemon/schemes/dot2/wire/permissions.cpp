#include "schemes/dot2/wire/permissions.hpp"

namespace v2xauth::dot2::wire {

Permission read_permission(Reader& in) {
  using Kind = Permission::Kind;
  coer::Presence present(in, 1);
  Permission permission{.psid = coer::read_unsigned(in)};
  if (!present.next()) return permission;
  switch (coer::read_choice(in)) {
    case 0:
      permission.kind = Kind::opaque;
      permission.ssp = coer::read_octets(in);
      break;
    case 1:
      permission.kind = Kind::bitmap;
      coer::read_open_type(in, [&] { permission.ssp = coer::read_octets(in); });
      break;
    default: permission.kind = Kind::unknown; coer::read_octets(in);
  }
  return permission;
}

PermissionRange read_permission_range(Reader& in) {
  using Kind = PermissionRange::Kind;
  coer::Presence present(in, 1);
  PermissionRange range{.psid = coer::read_unsigned(in)};
  if (!present.next()) return range;
  switch (coer::read_choice(in)) {
    case 0:
      range.kind = Kind::opaque;
      range.opaque = coer::List<coer::read_octets>::read(in);
      break;
    case 1: break;
    case 2:
      range.kind = Kind::bitmap;
      coer::read_open_type(in, [&] {
        range.bitmap_value = coer::read_octets(in);
        range.bitmap_mask = coer::read_octets(in);
      });
      if (range.bitmap_value.size() != range.bitmap_mask.size()) {
        in.malformed("an SSP and its mask differ in length");
      }
      break;
    default: range.kind = Kind::unknown; coer::read_octets(in);
  }
  return range;
}

// COER forbids encoding a default value, but it is accepted here: eeType's default changed between editions.
IssuingGroup read_issuing_group(Reader& in) {
  constexpr uint8_t application_bit = 0x80;
  coer::Presence present(in, 3);
  IssuingGroup group;
  switch (coer::read_choice(in)) {
    case 0: group.ranges = coer::List<read_permission_range>::read(in); break;
    case 1: group.all = true; break;
    default: in.unsupported("unknown kind of issuing permissions");
  }
  if (present.next()) group.min_chain_length = coer::read_signed(in);
  if (present.next()) group.chain_length_range = coer::read_signed(in);
  if (present.next()) group.for_applications = (in.u8() & application_bit) != 0;
  return group;
}

}  // namespace v2xauth::dot2::wire

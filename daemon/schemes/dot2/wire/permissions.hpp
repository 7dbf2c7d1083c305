#pragma once

#include "schemes/dot2/wire/coer.hpp"

/// What an IEEE 1609.2 certificate may sign, and what it may let others sign.
namespace v2xauth::dot2::wire {

/// PsidSsp: a service, with its service-specific permissions.
struct Permission {
  enum class Kind : uint8_t { absent, opaque, bitmap, unknown };

  uint64_t psid = 0;
  Kind kind = Kind::absent;
  ByteView ssp;
};
Permission read_permission(Reader& in);
using Permissions = coer::List<read_permission>;

/// PsidSspRange: a service, with the service-specific permissions that may be granted for it.
struct PermissionRange {
  enum class Kind : uint8_t { all, opaque, bitmap, unknown };

  uint64_t psid = 0;
  Kind kind = Kind::all;
  coer::List<coer::read_octets> opaque;
  /// The value and the mask have equal lengths.
  ByteView bitmap_value;
  ByteView bitmap_mask;
};
PermissionRange read_permission_range(Reader& in);

/// PsidGroupPermissions: SSP ranges, and the lengths and kinds of chain for which a CA may grant them.
struct IssuingGroup {
  static constexpr int64_t unlimited = -1;

  /// The group covers every PSID that none of the issuer's groups lists.
  bool all = false;
  coer::List<read_permission_range> ranges;
  int64_t min_chain_length = 1;
  int64_t chain_length_range = 0;
  /// eeType has `app`: the chain may end in a certificate that signs messages, not only in one that enrols.
  bool for_applications = true;
};
IssuingGroup read_issuing_group(Reader& in);
using IssuingGroups = coer::List<read_issuing_group>;

}  // namespace v2xauth::dot2::wire

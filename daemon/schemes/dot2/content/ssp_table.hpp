#pragma once

#include "base/bytes.hpp"
#include "base/detail.hpp"

namespace v2xauth::dot2::content {

class MessageWalk;

/// What the bits of one ETSI service's SSP allow. A claim is something that a message can say, under the name
/// that the message's ASN.1 has for it.
struct SspTable {
  void (*walk)(MessageWalk&) = nullptr;
  /// The octets before the bits: the version, and in an IVIM's the provider.
  size_t first_octet = 1;
  /// The claim that each bit allows, from the mask 0x80 of that octet on. Empty for a spare bit.
  std::vector<std::string> bits;
  /// The claims that need no permission unless they have a bit. Any other without a bit is denied.
  std::vector<std::string> free;

  bool operator==(const SspTable&) const = default;

  bool allows(ByteView ssp, std::string_view claim) const;
  /// A copy with the operator's bits. Throws an Error for a name that is no claim of this service, or comes
  /// twice.
  SspTable with_bits(std::vector<std::string> other_bits) const;
};

/// Null for a service whose SSP is not checked.
const SspTable* standard_ssp_table(uint64_t psid);

}  // namespace v2xauth::dot2::content

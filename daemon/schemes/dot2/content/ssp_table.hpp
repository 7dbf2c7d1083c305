#pragma once

#include "base/bytes.hpp"
#include "base/detail.hpp"
#include "link/services/services.hpp"
#include "scheme/record.hpp"
#include "schemes/dot2/wire/permissions.hpp"

namespace v2xauth::dot2::content {

class MessageWalk;

/// Maps the bits of an ETSI service's SSP to claims. A claim is message content that needs a permission,
/// named as in the message's ASN.1.
struct SspTable {
  void (*walk)(MessageWalk&) = nullptr;
  /// The number of octets before the bits: the SSP version and, for IVIM, the service provider.
  size_t first_octet = 1;
  /// The claim that each bit allows, starting at mask 0x80 of `first_octet`. A spare bit has an empty name.
  std::vector<std::string> bits;
  /// The claims that are allowed without a bit, unless `bits` lists them. Unlisted claims are denied.
  std::vector<std::string> free;

  bool operator==(const SspTable&) const = default;

  bool allows(ByteView ssp, std::string_view claim) const;
  /// Returns a copy with the operator's bits. Throws Error if a name is repeated or unknown to the service.
  SspTable with_bits(std::vector<std::string> other_bits) const;
};

/// Returns null for a service whose SSP is not checked.
const SspTable* standard_ssp_table(uint64_t psid);

// Checks a payload's content against its signer's service-specific permissions (SSP).

/// Checks a payload against `permission`, no deeper than `most` and than the service is supported. A null
/// `table` selects the standard one. Sets `checked` to the depth that was reached.
std::optional<Refusal> check_payload(const link::Service& service, const wire::Permission& permission,
                                     ByteView payload, scheme::ContentCheck most, const SspTable* table,
                                     std::optional<scheme::ContentCheck>& checked);

}  // namespace v2xauth::dot2::content

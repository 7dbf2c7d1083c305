#pragma once

#include <map>

#include "link/services/services.hpp"
#include "schemes/dot2/content/ssp_table.hpp"
#include "schemes/dot2/wire/permissions.hpp"

/// Whether what a payload says is within its signer's permissions.
namespace v2xauth::dot2::content {

/// How much of a payload is checked, from least to most.
enum class Depth : uint8_t { off, type, ssp };

/// What the operator has changed for one PSID.
struct ServiceRule {
  /// A service is checked only as deeply as the program knows it.
  Depth most = Depth::ssp;
  /// In place of the standard one.
  std::optional<SspTable> table;

  bool operator==(const ServiceRule&) const = default;
};
using Rules = std::map<uint64_t, ServiceRule>;

/// Under a certificate that holds `permission`. Sets `checked` to the word for a record's `content`.
std::optional<Refusal> check_certified(const Rules& rules, const link::Service& service,
                                       const wire::Permission& permission, ByteView payload,
                                       std::string_view& checked);

/// Under a key of the operator's, which has no SSP and may sign any bytes.
std::optional<Refusal> check_keyed(const Rules& rules, uint64_t psid, ByteView payload,
                                   std::string_view& checked);

}  // namespace v2xauth::dot2::content

#pragma once

#include <map>

#include "link/services/services.hpp"
#include "scheme/record.hpp"
#include "schemes/dot2/content/ssp_table.hpp"
#include "schemes/dot2/wire/permissions.hpp"

/// Whether what a payload says is within its signer's permissions.
namespace v2xauth::dot2::content {

/// What the operator has changed for one PSID.
struct ServiceRule {
  /// A service is checked only as deeply as the program knows it.
  scheme::ContentCheck most = scheme::ContentCheck::ssp;
  /// In place of the standard one.
  std::optional<SspTable> table;

  bool operator==(const ServiceRule&) const = default;
};
using Rules = std::map<uint64_t, ServiceRule>;

/// Under a certificate that holds `permission`. `checked` says how much was checked.
std::optional<Refusal> check_certified(const Rules& rules, const link::Service& service,
                                       const wire::Permission& permission, ByteView payload,
                                       std::optional<scheme::ContentCheck>& checked);

/// Under a key of the operator's, which has no SSP and may sign any bytes.
std::optional<Refusal> check_keyed(const Rules& rules, uint64_t psid, ByteView payload,
                                   std::optional<scheme::ContentCheck>& checked);

}  // namespace v2xauth::dot2::content

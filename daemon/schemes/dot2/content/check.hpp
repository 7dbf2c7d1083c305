#pragma once

#include "link/services/services.hpp"
#include "scheme/record.hpp"
#include "schemes/dot2/content/ssp_table.hpp"
#include "schemes/dot2/wire/permissions.hpp"

/// Whether what a payload says is within its signer's permissions.
namespace v2xauth::dot2::content {

/// Checks a payload under a certificate that holds `permission`, as deeply as `most` allows and the program
/// knows the service. `table` is null for the standard one. `checked` says how much was checked.
std::optional<Refusal> check_payload(const link::Service& service, const wire::Permission& permission,
                                     ByteView payload, scheme::ContentCheck most, const SspTable* table,
                                     std::optional<scheme::ContentCheck>& checked);

}  // namespace v2xauth::dot2::content

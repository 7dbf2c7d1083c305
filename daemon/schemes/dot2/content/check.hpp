#pragma once

#include "link/services/services.hpp"
#include "scheme/record.hpp"
#include "schemes/dot2/content/ssp_table.hpp"
#include "schemes/dot2/wire/permissions.hpp"

/// Checks a payload's content against its signer's service-specific permissions (SSP).
namespace v2xauth::dot2::content {

/// Checks a payload against `permission`, no deeper than `most` and than the service is supported. A null
/// `table` selects the standard one. Sets `checked` to the depth that was reached.
std::optional<Refusal> check_payload(const link::Service& service, const wire::Permission& permission,
                                     ByteView payload, scheme::ContentCheck most, const SspTable* table,
                                     std::optional<scheme::ContentCheck>& checked);

}  // namespace v2xauth::dot2::content

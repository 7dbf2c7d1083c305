#pragma once

#include "schemes/dot2/wire/permissions.hpp"

namespace v2xauth::dot2 {

/// Whether `issuer` lets a certificate `depth` links below it sign messages with `permission`.
bool grants(const wire::IssuingGroups& issuer, const wire::Permission& permission, size_t depth);

/// Whether `issuer` could itself grant every PSID and SSP in `delegated`, a group of a subordinate CA. Chain
/// lengths are left to grants(), which is checked for each signer against every CA above it.
bool may_delegate(const wire::IssuingGroups& issuer, const wire::IssuingGroup& delegated);

}  // namespace v2xauth::dot2

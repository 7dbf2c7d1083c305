#pragma once

#include "schemes/dot2/wire/certificate.hpp"

namespace v2xauth::dot2 {

/// Checks a certificate alone against the constraints and notes of IEEE 1609.2's ASN.1. Returns the end of
/// the sentence "the certificate ...", or null if it is valid. The parser does not make these checks, so that
/// one invalid certificate does not invalidate a whole trust list.
const char* invalid_field(const wire::Certificate& certificate);

}  // namespace v2xauth::dot2

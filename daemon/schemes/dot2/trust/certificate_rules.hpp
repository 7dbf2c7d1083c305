#pragma once

#include "schemes/dot2/wire/certificate.hpp"

namespace v2xauth::dot2 {

/// What makes a certificate invalid by itself, going by the constraints and notes of IEEE 1609.2's ASN.1. The
/// result ends the sentence "the certificate ...", and is null if there is nothing.
///
/// The parser leaves these alone, so that one invalid certificate does not void the list that it is on.
const char* invalid_field(const wire::Certificate& certificate);

}  // namespace v2xauth::dot2

#pragma once

#include "scheme/policy.hpp"
#include "scheme/scheme.hpp"

namespace v2xauth::dot2 {

/// Handles a packet refused as `unsigned`. If the operator has opted in for its service, this fills in the
/// record and turns the refusal into a label. `content` is what a signature would have covered.
void admit_unsigned(scheme::Packet& packet, ByteView content, const scheme::Policy& policy);

}  // namespace v2xauth::dot2

#pragma once

#include "scheme/policy.hpp"
#include "scheme/scheme.hpp"

namespace v2xauth::schemes {

/// For a packet that is refused as `unsigned`. If the operator has opted in for its service, this fills in
/// the record and waives the refusal. `content` is what a signature would have covered.
void admit_unsigned(Packet& packet, ByteView content, const Policy& policy);

}  // namespace v2xauth::schemes

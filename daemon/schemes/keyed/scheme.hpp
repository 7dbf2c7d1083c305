#pragma once

#include "scheme/policy.hpp"
#include "scheme/scheme.hpp"
#include "schemes/keyed/key_ring.hpp"

namespace v2xauth::keyed {

/// Packets in the compact envelope: Rapid Authentication, hash-chain HMAC and DKEMA. The ring must outlast
/// the scheme.
scheme::Registration make_scheme(KeyRing& keys, const scheme::Policy& policy);

}  // namespace v2xauth::keyed

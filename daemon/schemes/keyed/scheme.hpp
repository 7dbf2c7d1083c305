#pragma once

#include "scheme/policy.hpp"
#include "scheme/scheme.hpp"
#include "schemes/keyed/key_ring.hpp"

namespace v2xauth::schemes {

/// Packets in the compact envelope: Rapid Authentication, hash-chain HMAC and DKEMA. The ring must outlast
/// the scheme.
std::unique_ptr<Scheme> make_compact_scheme(trust::KeyRing& keys, Policy policy);

}  // namespace v2xauth::schemes

#pragma once

#include "scheme/policy.hpp"
#include "scheme/scheme.hpp"
#include "schemes/keyed/key_ring.hpp"

namespace v2xauth::keyed {

/// The packets of docs/envelope.md, which are verified under configured keys. The arguments must outlast the
/// scheme.
scheme::Registration make_scheme(KeyRing& keys, const scheme::Policy& policy);

}  // namespace v2xauth::keyed

#pragma once

#include "scheme/policy.hpp"
#include "scheme/scheme.hpp"
#include "schemes/keyed/key_ring.hpp"

namespace v2xauth::keyed {

/// Creates the scheme for docs/envelope.md, which uses configured keys. The arguments must outlive it.
scheme::Registration make_scheme(KeyRing& keys, const scheme::Policy& policy);

}  // namespace v2xauth::keyed

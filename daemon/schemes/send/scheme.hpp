#pragma once

#include "scheme/policy.hpp"
#include "scheme/scheme.hpp"
#include "schemes/send/router_paths.hpp"

namespace v2xauth::schemes {

/// Neighbor Discovery, secured (RFC 3971) or not. `routers` must outlast the scheme.
std::unique_ptr<Scheme> make_send_scheme(trust::RouterPaths& routers, Policy policy);

}  // namespace v2xauth::schemes

#pragma once

#include "scheme/policy.hpp"
#include "scheme/scheme.hpp"
#include "schemes/send/router_paths.hpp"

namespace v2xauth::send {

/// Neighbor Discovery, secured (RFC 3971) or not. `routers` must outlast the scheme.
std::unique_ptr<scheme::Scheme> make_send_scheme(RouterPaths& routers, scheme::Policy policy);

}  // namespace v2xauth::send

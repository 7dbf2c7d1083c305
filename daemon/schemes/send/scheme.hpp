#pragma once

#include "scheme/policy.hpp"
#include "scheme/scheme.hpp"
#include "schemes/send/router_paths.hpp"
#include "schemes/send/settings.hpp"

namespace v2xauth::send {

constexpr std::string_view scheme_name = "SEND";

/// Neighbor Discovery, secured (RFC 3971) or not. The arguments must outlast the scheme.
scheme::Registration make_scheme(RouterPaths& routers, const scheme::Policy& policy,
                                 const Settings& settings);

}  // namespace v2xauth::send

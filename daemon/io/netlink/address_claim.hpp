#pragma once

#include <functional>

#include "base/ipv6.hpp"

namespace v2xauth::io {

enum class Claim : uint8_t { unique, duplicate, unchecked };

/// Adds the address as a /64, and waits for the kernel's duplicate address detection. Returns `unchecked` if
/// the interface does none. Throws Error if the link is down or `is_interrupted` returns true. After an Error
/// or a duplicate, the address is removed again, unless it was there before.
Claim claim_address(const std::string& interface, const Ipv6Address& address,
                    const std::function<bool()>& is_interrupted);

}  // namespace v2xauth::io

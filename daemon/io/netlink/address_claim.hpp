#pragma once

#include <functional>

#include "base/ipv6.hpp"

namespace v2xauth::io {

enum class Claim : uint8_t { unique, duplicate, unchecked };

/// Adds the address with a prefix of 64 bits, and waits for the kernel's duplicate address detection. It is
/// `unchecked` if the interface does none. Unless it was there before, an address is taken off again if it is
/// a duplicate, and before an Error is thrown: when the link is down, or `is_interrupted`.
Claim claim_address(const std::string& interface, const Ipv6Address& address,
                    const std::function<bool()>& is_interrupted);

}  // namespace v2xauth::io

#pragma once

#include "base/reader.hpp"

namespace v2xauth::wire {

/// The payload of an IPv4 or IPv6 packet that holds a UDP datagram or its first fragment, as far as it is
/// there. Empty for anything else.
ByteView udp_payload(uint16_t ethertype, ByteView packet);

}  // namespace v2xauth::wire

#pragma once

#include "pipeline/pipeline.hpp"

namespace v2xauth::cli {

/// Sends a frame. Returns false for one that cannot travel this way, and throws Error if sending fails.
using Transmitter = std::function<bool(const link::Frame&)>;

/// Sends Ethernet frames as they are.
Transmitter interface_transmitter(const std::string& name);
/// Sends each frame's signed packet, or for Neighbor Discovery the whole Ethernet frame. A frame that has a
/// sender is sent as it is, and from that address. With `senders`, the others come from so many in turn.
Transmitter udp_transmitter(const std::string& address, size_t senders);

/// The loopback address of a made-up unit: 127.0.1.1 for number 1, and so on.
IpAddress unit_address(size_t number);

}  // namespace v2xauth::cli

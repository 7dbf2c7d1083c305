#pragma once

#include "pipeline/pipeline.hpp"

namespace v2xauth::cli {

/// Sends a frame. Returns false for one that cannot travel this way, and throws Error if sending fails.
using Transmitter = std::function<bool(const link::Frame&)>;

/// Sends Ethernet frames as they are.
Transmitter interface_transmitter(const std::string& name);
/// Sends each frame's signed packet, or for Neighbor Discovery the whole Ethernet frame.
Transmitter udp_transmitter(const std::string& address);

}  // namespace v2xauth::cli

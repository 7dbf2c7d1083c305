#pragma once

#include "tools/traffic/awareness.hpp"

namespace v2xauth::traffic {

Bytes single_hop_broadcast(const VehicleState& sender, uint16_t btp_port, ByteView message);

/// Both wrap a signed packet in a broadcast Ethernet frame, whose source address comes from the station id.
Bytes geonetworking_frame(uint32_t station_id, ByteView secured);
Bytes wsmp_frame(uint32_t station_id, uint64_t psid, ByteView secured);

}  // namespace v2xauth::traffic

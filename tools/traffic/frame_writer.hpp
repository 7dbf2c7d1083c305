#pragma once

#include "tools/traffic/awareness.hpp"

namespace v2xauth::traffic {

/// What an ETSI station signs: GeoNetworking headers for a single-hop broadcast, BTP-B and the message.
Bytes single_hop_broadcast(const VehicleState& sender, uint16_t btp_port, ByteView message);

/// Broadcast Ethernet frames around an IEEE 1609.2 packet. The source address follows the station id.
Bytes geonetworking_frame(uint32_t station_id, ByteView secured);
/// For a PSID below 128.
Bytes wsmp_frame(uint32_t station_id, uint8_t psid, ByteView secured);

}  // namespace v2xauth::traffic

#pragma once

#include "base/reader.hpp"

namespace v2xauth::wire {

constexpr uint16_t ethertype_geonetworking = 0x8947;
constexpr uint16_t ethertype_wsmp = 0x88dc;
constexpr uint16_t ethertype_vlan = 0x8100;
constexpr uint16_t ethertype_service_vlan = 0x88a8;
constexpr size_t ethernet_header_bytes = 14;

/// Reads an Ethernet header with its VLAN tags, and returns the EtherType of what follows.
uint16_t read_ethernet(Reader& in);

}  // namespace v2xauth::wire

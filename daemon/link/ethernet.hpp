#pragma once

#include "base/reader.hpp"

namespace v2xauth::link {

constexpr uint16_t ethertype_geonetworking = 0x8947;
constexpr uint16_t ethertype_wsmp = 0x88dc;
constexpr uint16_t ethertype_ipv4 = 0x0800;
constexpr uint16_t ethertype_ipv6 = 0x86dd;
constexpr uint16_t ethertype_vlan = 0x8100;
constexpr uint16_t ethertype_service_vlan = 0x88a8;
constexpr size_t ethernet_header_bytes = 14;

/// Both return the next EtherType. read_vlan_tags() reads nothing unless `ethertype` marks a VLAN tag.
uint16_t read_ethernet(Reader& in);
uint16_t read_vlan_tags(Reader& in, uint16_t ethertype);

}  // namespace v2xauth::link

#pragma once

#include "link/envelope.hpp"

namespace v2xauth::link {

constexpr uint16_t ethertype_geonetworking = 0x8947;
constexpr uint16_t ethertype_wsmp = 0x88dc;
constexpr uint16_t ethertype_ipv4 = 0x0800;
constexpr uint16_t ethertype_ipv6 = 0x86dd;
constexpr uint16_t ethertype_vlan = 0x8100;
constexpr uint16_t ethertype_service_vlan = 0x88a8;
constexpr size_t ethernet_header_bytes = 14;

/// Takes the first six bytes.
inline LinkAddress to_link_address(ByteView bytes) {
  LinkAddress address{};
  std::ranges::copy(bytes.first(address.size()), address.begin());
  return address;
}

/// Both return the next EtherType. read_vlan_tags() reads nothing unless `ethertype` marks a VLAN tag.
uint16_t read_ethernet(Reader& in, Reception& heard);
uint16_t read_vlan_tags(Reader& in, uint16_t ethertype);

}  // namespace v2xauth::link

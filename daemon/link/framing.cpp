#include "link/framing.hpp"

#include "link/commsignia.hpp"
#include "link/ethernet.hpp"
#include "link/exported_pdu.hpp"
#include "link/neighbor_discovery.hpp"

namespace v2xauth::link {
namespace {

/// Version 3, then either extensions or a transport identifier that no COER choice can be.
bool starts_like_wsmp(ByteView bytes) {
  return bytes.size() >= 2 && (bytes[0] == 0x0b || (bytes[0] == 0x03 && bytes[1] < 0x80));
}

/// Version 0 or 1, a common or secured header next, and a reserved byte.
bool starts_like_geonetworking(ByteView bytes) {
  const int next_header = bytes[0] & 0x0f;
  return bytes[0] >> 4 <= 1 && (next_header == 1 || next_header == 2) && bytes[1] == 0;
}

bool is_ethernet_with_neighbor_discovery(ByteView bytes) {
  Reader in(bytes);
  return read_vlan_tags(in, read_ethernet(in)) == ethertype_ipv6 && is_neighbor_discovery(in.rest()) &&
         in.rest()[7] == nd_hop_limit;
}

}  // namespace

Framing framing_of_link_type(int link_type) {
  switch (link_type) {
    case 1: return Framing::ethernet;
    case 105: return Framing::ieee802_11;
    case 113: return Framing::linux_cooked;
    case 127: return Framing::radiotap;
    case exported_pdu_link_type: return Framing::exported_pdu;
    case 276: return Framing::linux_cooked_v2;
    default: return Framing::unknown;
  }
}

Framing framing_of_datagram(ByteView datagram, const PacketTest& is_whole_packet) {
  if (datagram.size() < 2) return Framing::bare;
  // It is mostly unicast, so its first bytes can be anything. But a whole IPv6 header is no accident.
  if (is_ethernet_with_neighbor_discovery(datagram)) return Framing::ethernet;
  if (starts_like_wsmp(datagram.subspan(datagram[0] == wsmp_datagram_prefix ? 1 : 0))) return Framing::wsmp;
  if (starts_like_geonetworking(datagram)) return Framing::geonetworking;
  if (datagram[0] == 0x03 || is_whole_packet(datagram)) return Framing::bare;
  Reader in(datagram);
  const uint16_t ethertype = read_vlan_tags(in, read_ethernet(in));
  if (ethertype == ethertype_geonetworking || ethertype == ethertype_wsmp) return Framing::ethernet;
  return starts_like_commsignia(datagram) ? Framing::commsignia : Framing::bare;
}

}  // namespace v2xauth::link

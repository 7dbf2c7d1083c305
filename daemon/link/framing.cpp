#include "link/framing.hpp"

#include "link/capture_headers.hpp"
#include "link/ethernet.hpp"
#include "link/neighbor_discovery.hpp"

namespace v2xauth::link {
namespace {

/// Matches WSMP version 3 with extensions, or with a TPID that cannot be mistaken for a COER choice tag.
bool starts_like_wsmp(ByteView bytes) {
  return bytes.size() >= 2 && (bytes[0] == 0x0b || (bytes[0] == 0x03 && bytes[1] < 0x80));
}

/// Matches a basic header: version 0 or 1, next header "common" or "secured", and a zero reserved byte.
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
  // Neighbor Discovery is tested first: a unicast MAC address can look like any of the other headers.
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

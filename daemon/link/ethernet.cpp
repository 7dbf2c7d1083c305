#include "link/ethernet.hpp"

#include "base/limits.hpp"

namespace v2xauth::link {

uint16_t read_ethernet(Reader& in, Reception& heard) {
  in.entering("Ethernet");
  in.skip(6);  // The destination.
  if (const ByteView source = in.take(6); in.ok()) heard.transmitter = to_link_address(source);
  return in.u16();
}

uint16_t read_vlan_tags(Reader& in, uint16_t ethertype) {
  for (size_t tags = 0; ethertype == ethertype_vlan || ethertype == ethertype_service_vlan; ++tags) {
    if (tags == limits::vlan_tags) in.unsupported("too many VLAN tags");
    in.skip(2);  // Priority and VLAN number.
    ethertype = in.u16();
  }
  return ethertype;
}

}  // namespace v2xauth::link

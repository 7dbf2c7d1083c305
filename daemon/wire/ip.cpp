#include "wire/ip.hpp"

#include <algorithm>
#include <utility>

#include "wire/ethernet.hpp"

namespace v2xauth::wire {
namespace {

constexpr uint8_t udp_protocol = 17;

bool read_ipv4_to_udp(Reader& in) {
  constexpr size_t shortest_header = 20;
  const uint8_t first = in.u8();
  const size_t header_bytes = size_t{4} * (first & 0x0fU);
  in.skip(5);
  const bool later_fragment = (in.u16() & 0x1fff) != 0;
  in.skip(1);
  const bool is_udp = in.u8() == udp_protocol;
  if (first >> 4 != 4 || header_bytes < shortest_header || later_fragment || !is_udp) return false;
  in.skip(header_bytes - 10);
  return true;
}

bool read_ipv6_to_udp(Reader& in) {
  enum Extension : uint8_t { hop_by_hop = 0, routing = 43, fragment = 44, destination = 60 };
  if (in.u8() >> 4 != 6) return false;
  in.skip(5);
  uint8_t next = in.u8();
  in.skip(1 + 2 * 16);
  while (in.ok() && (next == hop_by_hop || next == routing || next == fragment || next == destination)) {
    const bool is_fragment = std::exchange(next, in.u8()) == fragment;
    const size_t more_words = in.u8();
    if (in.u16() >> 3 != 0 && is_fragment) return false;
    in.skip(4 + (is_fragment ? 0 : 8 * more_words));
  }
  return next == udp_protocol;
}

}  // namespace

ByteView udp_payload(uint16_t ethertype, ByteView packet) {
  constexpr size_t udp_header_bytes = 8;
  Reader in(packet);
  if (!(ethertype == ethertype_ipv4 ? read_ipv4_to_udp(in)
                                    : ethertype == ethertype_ipv6 && read_ipv6_to_udp(in))) {
    return {};
  }
  in.skip(2 + 2);  // The ports.
  const size_t length = in.u16();
  in.skip(2);
  if (length < udp_header_bytes) return {};
  return in.rest().first(std::min(length - udp_header_bytes, in.rest().size()));
}

}  // namespace v2xauth::wire

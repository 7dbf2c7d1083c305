#include "link/internet/ip.hpp"

#include <algorithm>
#include <utility>

namespace v2xauth::link {
namespace {

uint32_t sum_of_words(ByteView bytes) {
  uint32_t sum = bytes.size() % 2 == 0 ? 0 : uint32_t{bytes.back()} << 8;
  for (size_t i = 0; i + 1 < bytes.size(); i += 2) sum += uint32_t{bytes[i]} << 8 | bytes[i + 1];
  return sum;
}

void set_word(std::span<uint8_t> bytes, size_t place, size_t value) {
  bytes[place] = static_cast<uint8_t>(value >> 8);
  bytes[place + 1] = static_cast<uint8_t>(value);
}

}  // namespace

std::optional<Ipv6Packet> read_ipv6(ByteView packet) {
  if (packet.size() < ipv6_header_bytes || packet[0] >> 4 != 6) return std::nullopt;
  Ipv6Packet ip{.header = packet.first(ipv6_header_bytes),
                .source = to_ipv6(packet.subspan(8, 16)),
                .destination = to_ipv6(packet.subspan(24, 16)),
                .hop_limit = packet[7],
                .protocol = packet[6]};
  const size_t length = big_endian(packet.subspan(4, 2));
  const ByteView rest = packet.subspan(ipv6_header_bytes);
  ip.is_cut_short = length > rest.size();
  Reader in(rest.first(std::min(length, rest.size())));
  for (bool is_first = true; in.ok() && std::ranges::count(ipv6_extensions, ip.protocol) > 0;
       is_first = false) {
    const uint8_t type = std::exchange(ip.protocol, in.u8());
    const size_t size_field = in.u8();
    const uint16_t first_word = in.u16();
    if (type == hop_by_hop && !is_first) ip.has_late_hop_by_hop = true;
    if (type == routing && (first_word & 0xff) != 0) ip.has_segments_left = true;
    if (type == fragment) {
      if (first_word >> 3 != 0) return std::nullopt;
      ip.has_fragment_header = true;
      ip.has_more_fragments = ip.has_more_fragments || (first_word & 1) != 0;
    }
    in.skip(4 + size_field * (type == fragment ? 0 : type == authentication ? 4 : 8));
  }
  ip.payload = in.rest();
  return in.ok() ? std::optional(ip) : std::nullopt;
}

/// No message is longer than 65,535 bytes, so the sum cannot overflow.
uint16_t icmpv6_checksum(const Ipv6Address& source, const Ipv6Address& destination, ByteView message) {
  size_t sum = message.size() + icmpv6_protocol + sum_of_words(source) + sum_of_words(destination) +
               sum_of_words(message);
  while (sum > 0xffff) sum = (sum >> 16) + (sum & 0xffff);
  return static_cast<uint16_t>(~sum);
}

void set_icmpv6_checksum(const Ipv6Address& source, const Ipv6Address& destination,
                         std::span<uint8_t> message) {
  set_word(message, 2, 0);
  set_word(message, 2, icmpv6_checksum(source, destination, message));
}

void finish_icmpv6_packet(std::span<uint8_t> packet) {
  set_word(packet, 4, packet.size() - ipv6_header_bytes);
  packet[6] = icmpv6_protocol;
  set_icmpv6_checksum(to_ipv6(packet.subspan(8, 16)), to_ipv6(packet.subspan(24, 16)),
                      packet.subspan(ipv6_header_bytes));
}

size_t ip_packet_length(ByteView packet) {
  if (packet.size() < 6) return 0;
  const size_t length = packet[0] >> 4 == 6 ? ipv6_header_bytes + big_endian(packet.subspan(4, 2))
                                            : big_endian(packet.subspan(2, 2));
  return length <= packet.size() ? length : 0;
}

}  // namespace v2xauth::link

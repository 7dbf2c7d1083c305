#pragma once

#include "base/ipv6.hpp"
#include "base/reader.hpp"

namespace v2xauth::link {

constexpr size_t ipv6_header_bytes = 40;
constexpr uint8_t icmpv6_protocol = 58;

/// The extension headers that can be seen through.
enum Ipv6Extension : uint8_t {
  hop_by_hop = 0,
  routing = 43,
  fragment = 44,
  authentication = 51,
  destination_options = 60
};
inline constexpr std::array ipv6_extensions = {hop_by_hop, routing, fragment, authentication,
                                               destination_options};

struct Ipv6Packet {
  /// Without extensions.
  ByteView header;
  Ipv6Address source{};
  Ipv6Address destination{};
  uint8_t hop_limit = 0;

  bool has_late_hop_by_hop = false;
  bool has_segments_left = false;
  bool has_fragment_header = false;
  bool has_more_fragments = false;

  /// What follows the extension headers, as far as it is there.
  uint8_t protocol = 0;
  ByteView payload;
  bool is_cut_short = false;
};

/// Absent if its headers are not all there, and for any fragment but the first.
std::optional<Ipv6Packet> read_ipv6(ByteView packet);

/// Zero if the checksum in the message is right.
uint16_t icmpv6_checksum(const Ipv6Address& source, const Ipv6Address& destination, ByteView message);
void set_icmpv6_checksum(const Ipv6Address& source, const Ipv6Address& destination,
                         std::span<uint8_t> message);
/// For a packet of a header, whose addresses are set, and one ICMPv6 message. Sets the header's length and
/// next header, and the checksum.
void finish_icmpv6_packet(std::span<uint8_t> packet);

/// The payload of an IPv4 or IPv6 packet that holds a UDP datagram or its first fragment, as far as it is
/// there. Empty for anything else.
ByteView udp_payload(uint16_t ethertype, ByteView packet);

}  // namespace v2xauth::link

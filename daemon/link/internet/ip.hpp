#pragma once

#include "base/ipv6.hpp"
#include "base/reader.hpp"

namespace v2xauth::link {

constexpr size_t ipv6_header_bytes = 40;
constexpr uint8_t icmpv6_protocol = 58;

/// The extension headers that read_ipv6() skips.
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
  /// The fixed header, without extension headers.
  ByteView header;
  Ipv6Address source{};
  Ipv6Address destination{};
  uint8_t hop_limit = 0;

  bool has_late_hop_by_hop = false;
  bool has_segments_left = false;
  bool has_fragment_header = false;
  bool has_more_fragments = false;

  /// The upper-layer protocol and its payload, which may be truncated.
  uint8_t protocol = 0;
  ByteView payload;
  bool is_cut_short = false;
};

/// Returns nothing if the headers are truncated, or if the packet is a fragment other than the first.
std::optional<Ipv6Packet> read_ipv6(ByteView packet);

/// Returns zero if the message's checksum is correct.
uint16_t icmpv6_checksum(const Ipv6Address& source, const Ipv6Address& destination, ByteView message);
void set_icmpv6_checksum(const Ipv6Address& source, const Ipv6Address& destination,
                         std::span<uint8_t> message);
/// Sets the payload length, next header and checksum of an IPv6 header followed by one ICMPv6 message. The
/// addresses must be set already.
void finish_icmpv6_packet(std::span<uint8_t> packet);

/// The length that an IPv4 or IPv6 header gives, or 0 if the packet is cut short.
size_t ip_packet_length(ByteView packet);

}  // namespace v2xauth::link

#pragma once

#include "base/reader.hpp"
#include "link/framing.hpp"

namespace v2xauth::link {

enum class Carrier : uint8_t { none, geonetworking, wsmp, neighbor_discovery };

/// A frame without its unsigned outer headers.
struct Envelope {
  Carrier carrier = Carrier::none;
  uint64_t wsmp_psid = 0;
  /// If false, the content is a bare message (WSMP) or starts with the common header (GeoNetworking).
  bool is_secured = true;
  /// Set for Neighbor Discovery only. A tagged frame belongs to a different link than the interface's own.
  bool has_vlan_tag = false;
  /// A scheme's packet, perhaps followed by padding or a checksum. For Neighbor Discovery, the IPv6 packet.
  ByteView content;

  /// A selector picks the scheme. It is the first byte of the security header, or one of these two values.
  static constexpr uint16_t no_security_header = 256;
  static constexpr uint16_t neighbor_discovery = 257;
  static constexpr size_t selectors = 258;

  /// Requires that secured content is not empty.
  uint16_t selector() const {
    if (carrier == Carrier::neighbor_discovery) return neighbor_discovery;
    return is_secured ? content[0] : no_security_header;
  }
};

/// Strips the link layers and fills `envelope`, or returns why no scheme needs to see the frame. The content
/// is never empty on success. An `unsigned` refusal also fills `envelope`, possibly with empty content.
std::optional<Refusal> unwrap(Framing framing, ByteView frame, const PacketTest& is_whole_packet,
                              Envelope& envelope);

}  // namespace v2xauth::link

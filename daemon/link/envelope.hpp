#pragma once

#include "base/reader.hpp"
#include "link/framing.hpp"

namespace v2xauth::link {

enum class Carrier : uint8_t { none, geonetworking, wsmp, neighbor_discovery };

/// A frame without its unsigned outer headers.
struct Envelope {
  Carrier carrier = Carrier::none;
  uint64_t wsmp_psid = 0;
  /// Without a security header, the content is a bare message in WSMP, or starts with GeoNetworking's common
  /// header.
  bool is_secured = true;
  /// For Neighbor Discovery, where it means another link than that of the interface.
  bool has_vlan_tag = false;
  /// A scheme's packet, perhaps followed by padding or a checksum. For Neighbor Discovery, the IPv6 packet.
  ByteView content;

  /// What picks the scheme: the first byte of a security header, or one of these two.
  static constexpr uint16_t no_security_header = 256;
  static constexpr uint16_t neighbor_discovery = 257;
  static constexpr size_t selectors = 258;

  /// Secured content must not be empty.
  uint16_t selector() const {
    if (carrier == Carrier::neighbor_discovery) return neighbor_discovery;
    return is_secured ? content[0] : no_security_header;
  }
};

/// The envelope, whose content is not empty, or the reason why no scheme need look at the frame. If that is
/// `unsigned`, the envelope is filled all the same, and its content may be empty.
std::optional<Refusal> unwrap(Framing framing, ByteView frame, const PacketTest& is_whole_packet,
                              Envelope& envelope);

}  // namespace v2xauth::link

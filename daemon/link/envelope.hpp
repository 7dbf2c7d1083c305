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
};

/// The envelope, whose content is not empty, or the reason why no scheme need look at the frame. If that is
/// `unsigned`, the envelope is filled all the same, and its content may be empty.
std::optional<Refusal> unwrap(Framing framing, ByteView frame, Envelope& envelope);

}  // namespace v2xauth::link

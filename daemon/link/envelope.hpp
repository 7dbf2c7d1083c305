#pragma once

#include "base/reader.hpp"
#include "link/framing.hpp"

namespace v2xauth::link {

enum class Carrier : uint8_t {
  none,
  geonetworking,
  wsmp,
  neighbor_discovery,
  /// The content is an IP packet that holds a UDP datagram or a fragment of one. See link/internet/udp.hpp.
  udp,
};

using LinkAddress = std::array<uint8_t, 6>;

/// What the link layers say of a frame. No signature covers any of it.
struct Reception {
  std::optional<LinkAddress> transmitter;
  std::optional<int8_t> signal_dbm;
  /// The radio has found the frame's checksum to be wrong.
  bool is_damaged = false;
};

/// A frame without its unsigned outer headers.
struct Envelope {
  Carrier carrier = Carrier::none;
  /// If false, the content is a bare message, or starts with the common header (GeoNetworking).
  bool is_secured = true;
  /// Set for Neighbor Discovery only. A tagged frame belongs to a different link than the interface's own.
  bool has_vlan_tag = false;
  /// The framing was not given, and the frame is clearly of a known form from its first byte to its content.
  bool is_recognised = false;
  /// The outermost framing, as it was given or recognised.
  Framing framing = Framing::bare;
  Reception reception;
  uint64_t wsmp_psid = 0;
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
std::optional<Refusal> unwrap(Framing framing, ByteView frame, const PacketLength& packet_length,
                              Envelope& envelope);

/// Reads the layers of one framing, which is not `automatic`.
void read_layers(Reader& in, Framing framing, Envelope& envelope);

}  // namespace v2xauth::link

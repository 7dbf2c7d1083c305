#pragma once

#include <functional>
#include "base/bytes.hpp"

namespace v2xauth::link {

/// What a source's frames start with.
enum class Framing : uint8_t {
  ethernet,
  ieee802_11,
  radiotap,
  linux_cooked,
  linux_cooked_v2,
  geonetworking,
  wsmp,
  commsignia,
  exported_pdu,
  /// A scheme's packet, with nothing around it.
  bare,
  /// One of bare, wsmp, geonetworking, ethernet and commsignia, told by the first bytes.
  datagram,
  unknown,
};

/// From the link type of a capture or of libpcap.
Framing framing_of_link_type(int link_type);

/// Says whether the bytes are exactly one packet of a scheme other than IEEE 1609.2.
using PacketTest = std::function<bool(ByteView)>;

/// What a datagram's first bytes make it. This looks only at fixed places, and never searches.
/// An Ethernet frame is taken for one only if its destination cannot start any of the others, as is true of
/// the broadcast address, or if it holds Neighbor Discovery.
Framing framing_of_datagram(ByteView datagram, const PacketTest& is_whole_packet);

/// Some units put the byte 1 in front of WSMP in a datagram. No WSMP version has that number.
constexpr uint8_t wsmp_datagram_prefix = 1;

}  // namespace v2xauth::link

#pragma once

#include <functional>
#include "base/bytes.hpp"

namespace v2xauth::link {

/// The outermost header of an input's frames.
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
  /// Bare, wsmp, geonetworking, ethernet or commsignia, detected from the first bytes.
  datagram,
  unknown,
};

/// Maps the link type of a capture file or of libpcap to a framing.
Framing framing_of_link_type(int link_type);

/// Says whether the bytes are exactly one packet of a scheme other than IEEE 1609.2.
using PacketTest = std::function<bool(ByteView)>;

/// Detects a datagram's framing from bytes at fixed offsets. An Ethernet frame is recognised only if it holds
/// Neighbor Discovery, or if its destination (such as broadcast) looks like none of the other headers.
Framing framing_of_datagram(ByteView datagram, const PacketTest& is_whole_packet);

/// Some units put the byte 1 in front of WSMP in a datagram. No WSMP version has that number.
constexpr uint8_t wsmp_datagram_prefix = 1;

}  // namespace v2xauth::link

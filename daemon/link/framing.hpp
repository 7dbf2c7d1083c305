#pragma once

#include <functional>

#include "base/bytes.hpp"

namespace v2xauth::link {

/// The outermost header of an input's frames.
enum class Framing : uint8_t {
  ethernet,
  ieee802_11,
  radiotap,
  ppi,
  linux_cooked,
  linux_cooked_v2,
  loopback,
  ip,
  geonetworking,
  wsmp,
  commsignia,
  tzsp,
  exported_pdu,
  /// A scheme's packet, with nothing around it.
  bare,
  /// Whichever framing the first bytes show. This serves datagrams, text and binary files alike.
  automatic,
  unknown,
};

/// Maps the link type of a capture file to a framing, and back.
Framing framing_of_link_type(int link_type);
std::optional<uint16_t> link_type_of(Framing framing);

/// Parses the format of a UDP input or a sender, in any letter case. Throws an Error that lists the formats.
Framing framing_named(std::string_view name);

/// Returns the length of the scheme's packet with which the bytes start, or 0 if they start with no whole
/// one.
using PacketLength = std::function<size_t(ByteView)>;

}  // namespace v2xauth::link

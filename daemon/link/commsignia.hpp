#pragma once

#include "base/reader.hpp"

/// The header of the Commsignia Capture Protocol, laid out as Commsignia's own Wireshark dissector reads it.
namespace v2xauth::link {

/// The first byte holds a version and a type. GeoNetworking can start with the same byte, but its second byte
/// is zero, whereas here the second byte is the top of a Unix time.
inline bool starts_like_commsignia(ByteView bytes) {
  return bytes.size() >= 2 && ((bytes[0] >= 0x11 && bytes[0] <= 0x18) || bytes[0] == 0x25) && bytes[1] != 0;
}

/// Reads up to the 802.11 frame. Records other than received packets are `ignored`.
inline void read_commsignia(Reader& in) {
  enum Record { dsrc_received = 0x11, cellular_received = 0x17 };
  in.entering("Commsignia capture");
  const uint8_t record = in.u8();
  if (record != dsrc_received && record != cellular_received)
    in.refuse(Outcome::ignored, "not a received packet");
  in.skip(8);                                 // The unit's time.
  in.skip(record == dsrc_received ? 25 : 5);  // Channels, position and signal strength.
}

}  // namespace v2xauth::link

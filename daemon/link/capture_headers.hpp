#pragma once

#include "base/reader.hpp"

/// The headers that capture tools and radios put in front of a frame.
namespace v2xauth::link {

// These two read the pseudo-header that libpcap writes for the "any" device, and return the next EtherType.

inline uint16_t read_linux_cooked(Reader& in) {
  in.entering("Linux cooked capture");
  in.skip(14);
  return in.u16();
}

inline uint16_t read_linux_cooked_v2(Reader& in) {
  in.entering("Linux cooked capture");
  const uint16_t ethertype = in.u16();
  in.skip(18);
  return ethertype;
}

/// Wireshark's link type for a packet without lower layers. Its header is tags, one naming the dissector.
constexpr uint16_t exported_pdu_link_type = 252;
constexpr uint16_t dissector_name_tag = 12;
constexpr std::string_view dot2_dissector = "ieee1609dot2.data";

/// Reads the tags. Anything but IEEE 1609.2 is `ignored`.
inline void read_exported_pdu(Reader& in) {
  in.entering("exported PDU");
  bool is_dot2 = false;
  for (uint16_t tag = 1; tag != 0;) {
    tag = in.u16();
    const std::string_view value = as_text(in.take(in.u16()));
    if (tag == dissector_name_tag) is_dot2 = value.substr(0, value.find('\0')) == dot2_dissector;
  }
  if (!is_dot2) in.refuse(Outcome::ignored, "not IEEE 1609.2");
}

// The header of the Commsignia Capture Protocol, laid out as Commsignia's own Wireshark dissector reads it.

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

// Parses frames captured in monitor mode. The FCS flag is ignored, since an FCS may follow whatever it says.
// That is safe: a packet's own encoding gives its length, and its signature protects its content.

/// Both read a data frame's headers and return the EtherType, which follows LLC/SNAP in Europe and stands
/// alone in the US. Frames of other types are `ignored`.
uint16_t read_802_11(Reader& in);
uint16_t read_radiotap_and_802_11(Reader& in);

}  // namespace v2xauth::link

#pragma once

#include "link/envelope.hpp"

/// The headers that capture tools and radios put in front of a frame. Those that return a framing say with it
/// what follows.
namespace v2xauth::link {

struct CookedHeader {
  uint16_t ethertype = 0;
  /// Set if the device is in monitor mode, and so gives whole frames.
  std::optional<Framing> monitor_framing;
};

/// Reads the pseudo-header that libpcap writes for the "any" device.
CookedHeader read_linux_cooked(Reader& in, bool is_version_2, Reception& heard);

/// Wireshark's link type for a packet without lower layers. Its header is tags, one naming the dissector.
constexpr uint16_t exported_pdu_link_type = 252;
constexpr uint16_t dissector_name_tag = 12;
/// The name of Wireshark's dissector for a framing, or empty.
std::string_view dissector_of(Framing framing);
/// Anything but V2X is `ignored`.
Framing read_exported_pdu(Reader& in);

/// The Commsignia Capture Protocol, laid out as Commsignia's own Wireshark dissector reads it. Records other
/// than received packets are `ignored`.
bool starts_like_commsignia(ByteView bytes);
/// Whether the bytes are the record of a frame that the unit itself has sent.
bool is_commsignia_transmission(ByteView bytes);
void read_commsignia(Reader& in, Reception& heard);

/// The TaZmen Sniffer Protocol, in which radios stream what they hear.
bool starts_like_tzsp(ByteView bytes);
Framing read_tzsp(Reader& in, Reception& heard);

/// Per-Packet Information, which Kismet and Windows tools write.
Framing read_ppi(Reader& in, Reception& heard);

/// Returns whether the driver pads the 802.11 header to a multiple of four bytes. The flag that announces an
/// FCS is ignored, since one may follow whatever it says. That is safe: a packet's own encoding gives its
/// length, and its signature protects its content.
bool read_radiotap(Reader& in, Reception& heard);

/// Reads a data frame's headers and returns the EtherType, which follows LLC/SNAP in Europe and stands alone
/// in the US. Frames of other types are `ignored`.
uint16_t read_802_11(Reader& in, bool is_padded, Reception& heard);

}  // namespace v2xauth::link

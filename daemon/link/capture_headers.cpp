#include "link/capture_headers.hpp"

#include "link/ethernet.hpp"

namespace v2xauth::link {
namespace {

constexpr auto dissectors = std::to_array<std::pair<std::string_view, Framing>>({
    {"ieee1609dot2.data", Framing::bare},
    {"gnw", Framing::geonetworking},
    {"wsmp", Framing::wsmp},
    {"tzsp", Framing::tzsp},
    {"c2p", Framing::commsignia},
});

Framing tzsp_content(uint16_t encapsulation) {
  switch (encapsulation) {
    case 1: return Framing::ethernet;
    case 18: return Framing::ieee802_11;
    case 126: return Framing::radiotap;
    default: return Framing::unknown;
  }
}

/// Radios have several ways to say that they have no value, and all are 0 or above, or -128.
void note_signal(uint8_t byte, Reception& heard) {
  if (byte > 0x80)
    heard.signal_dbm = std::max(heard.signal_dbm.value_or(INT8_MIN), static_cast<int8_t>(byte));
}

}  // namespace

CookedHeader read_linux_cooked(Reader& in, bool is_version_2, Reception& heard) {
  enum Hardware { ieee802_11 = 801, radiotap = 803 };
  in.entering("Linux cooked capture");
  CookedHeader header;
  if (is_version_2) header.ethertype = in.u16();
  in.skip(is_version_2 ? 6 : 2);
  const uint16_t hardware = in.u16();
  in.skip(1);
  const size_t address_bytes = in.u8();
  const ByteView address = in.take(8);
  if (!is_version_2) header.ethertype = in.u16();
  if (in.ok() && address_bytes == sizeof(LinkAddress)) heard.transmitter = to_link_address(address);
  if (hardware == radiotap) header.monitor_framing = Framing::radiotap;
  // A device that is in OCB mode, and not monitoring, gives an EtherType.
  if (hardware == ieee802_11 && header.ethertype < ethertype_ipv4)
    header.monitor_framing = Framing::ieee802_11;
  return header;
}

std::string_view dissector_of(Framing framing) {
  for (const auto& [name, other] : dissectors) {
    if (other == framing) return name;
  }
  return {};
}

Framing read_exported_pdu(Reader& in) {
  in.entering("exported PDU");
  std::string_view named;
  for (uint16_t tag = 1; tag != 0;) {
    tag = in.u16();
    const std::string_view value = as_text(in.take(in.u16()));
    if (tag == dissector_name_tag) named = value.substr(0, value.find('\0'));
  }
  for (const auto& [name, framing] : dissectors) {
    if (name == named) return framing;
  }
  in.refuse(Outcome::ignored, "not V2X");
  return Framing::unknown;
}

/// The first byte holds a version and a type. GeoNetworking can start with the same byte, but its second byte
/// is zero, whereas here the second byte is the top of a Unix time.
bool starts_like_commsignia(ByteView bytes) {
  return bytes.size() >= 2 && ((bytes[0] >= 0x11 && bytes[0] <= 0x18) || bytes[0] == 0x25) && bytes[1] != 0;
}

bool is_commsignia_transmission(ByteView bytes) {
  // The frame follows the time, and 20 bytes for DSRC or 22 for C-V2X.
  const size_t start = bytes.empty() ? 0 : bytes[0] == 0x12 ? 9 + 20 : bytes[0] == 0x16 ? 9 + 22 : 0;
  return start > 0 && start < bytes.size() && (bytes[start] & 0x0f) == 0x08;
}

void read_commsignia(Reader& in, Reception& heard) {
  enum Record { dsrc_received = 0x11, cellular_received = 0x17 };
  in.entering("Commsignia capture");
  const uint8_t record = in.u8();
  if (record != dsrc_received && record != cellular_received)
    in.refuse(Outcome::ignored, "not a received packet");
  const bool is_dsrc = record == dsrc_received;
  in.skip(8);                 // The unit's time.
  in.skip(is_dsrc ? 17 : 3);  // The channels and the unit's position, or a socket and an EtherType.
  for (int antennas = is_dsrc ? 2 : 1; antennas > 0; --antennas) note_signal(in.u8(), heard);
  in.skip(is_dsrc ? 6 : 1);  // The noise and the channel's load, or the data rate.
}

bool starts_like_tzsp(ByteView bytes) {
  return bytes.size() >= 5 && bytes[0] == 1 && bytes[1] <= 1 && bytes[2] == 0 &&
         tzsp_content(bytes[3]) != Framing::unknown;
}

Framing read_tzsp(Reader& in, Reception& heard) {
  enum Tag { padding = 0, end = 1, signal = 10, checksum_error = 17 };
  in.entering("TZSP");
  if (in.u8() != 1) in.unsupported("only version 1 is handled");
  if (in.u8() > 1) in.refuse(Outcome::ignored, "not a packet");
  const Framing content = tzsp_content(in.u16());
  for (uint8_t tag = in.u8(); tag != end && in.ok(); tag = in.u8()) {
    const ByteView value = in.take(tag == padding ? 0 : in.u8());
    if (tag == signal && !value.empty()) note_signal(value.back(), heard);
    if (tag == checksum_error) heard.is_damaged = big_endian(value) != 0;
  }
  return content;
}

Framing read_ppi(Reader& in, Reception& heard) {
  constexpr uint64_t common_802_11_field = 2;
  constexpr size_t common_field_bytes = 20;
  in.entering("PPI");
  if (in.u8() != 0) in.unsupported("only version 0 is handled");
  const bool is_aligned = (in.u8() & 1) != 0;
  const uint64_t length = little_endian(in.take(2));
  const Framing content = framing_of_link_type(static_cast<int>(little_endian(in.take(4))));
  for (Reader fields(in.take(length - 8)); !fields.rest().empty();) {
    const uint64_t type = little_endian(fields.take(2));
    const ByteView value = fields.take(little_endian(fields.take(2)));
    fields.skip(is_aligned ? -value.size() % 4 : 0);
    if (type != common_802_11_field || value.size() != common_field_bytes) continue;
    heard.is_damaged = (value[8] & 0x04) != 0;
    note_signal(value[18], heard);
  }
  return content == Framing::ppi ? Framing::unknown : content;
}

bool read_radiotap(Reader& in, Reception& heard) {
  // The size and alignment of the first fields, in the order of their bits.
  constexpr std::array<std::pair<size_t, size_t>, 6> layout = {
      {{8, 8}, {1, 1}, {1, 1}, {4, 2}, {2, 2}, {1, 1}}};
  enum Field { flags_field = 1, signal_field = 5 };
  enum Flags : uint8_t { padded = 0x20, bad_checksum = 0x40 };
  constexpr uint32_t has_another_bitmap = 1U << 31;
  in.entering("radiotap");
  const ByteView start = in.rest();
  if (in.u8() != 0) in.unsupported("only version 0 is handled");
  in.skip(1);
  const uint64_t length = little_endian(in.take(2));
  const uint64_t fields = little_endian(in.take(4));
  for (uint64_t bitmap = fields; (bitmap & has_another_bitmap) != 0;) bitmap = little_endian(in.take(4));

  uint8_t flags = 0;
  for (size_t field = 0; field < layout.size(); ++field) {
    if ((fields >> field & 1) == 0) continue;
    in.skip(-in.since(start).size() % layout.at(field).second);
    const auto value = static_cast<uint8_t>(little_endian(in.take(layout.at(field).first)));
    if (field == flags_field) flags = value;
    if (field == signal_field) note_signal(value, heard);
  }
  if (length < in.since(start).size()) in.malformed("the header is shorter than its fields");
  in.skip(length - in.since(start).size());
  heard.is_damaged = (flags & bad_checksum) != 0;
  return (flags & padded) != 0;
}

}  // namespace v2xauth::link

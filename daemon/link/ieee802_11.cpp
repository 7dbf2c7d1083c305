#include "link/capture_headers.hpp"
#include "link/ethernet.hpp"

namespace v2xauth::link {

uint16_t read_802_11(Reader& in, bool is_padded, Reception& heard) {
  constexpr uint8_t version_type_and_no_data = 0x4f;
  constexpr uint8_t data_frame = 0x08;
  constexpr uint8_t has_qos = 0x80;
  enum Flags : uint8_t { four_addresses = 0x03, encrypted = 0x40, has_ht_control = 0x80 };
  constexpr uint8_t aggregated = 0x80;
  constexpr std::string_view snap("\xaa\xaa\x03\0\0\0", 6);

  in.entering("802.11");
  const ByteView start = in.rest();
  const uint8_t kind = in.u8();
  const uint8_t flags = in.u8();
  if ((kind & version_type_and_no_data) != data_frame) in.refuse(Outcome::ignored, "not a data frame");
  if ((flags & encrypted) != 0) in.refuse(Outcome::ignored, "the frame is encrypted");
  in.skip(2 + 6);  // The duration and the receiver.
  if (const ByteView transmitter = in.take(6); in.ok()) heard.transmitter = to_link_address(transmitter);
  in.skip(6 + 2);  // The BSSID, and the sequence field, whose fragment number Cohda radios fill with junk.
  if ((flags & four_addresses) == four_addresses) in.skip(6);
  if ((kind & has_qos) != 0) {
    if ((little_endian(in.take(2)) & aggregated) != 0) in.unsupported("aggregated frames are not handled");
    if ((flags & has_ht_control) != 0) in.skip(4);
  }
  if (is_padded) in.skip(in.since(start).size() % 4);  // Header lengths are even, so this pads to 4.
  if (as_text(in.rest()).starts_with(snap)) in.skip(snap.size());
  return in.u16();
}

}  // namespace v2xauth::link

#include "link/capture_headers.hpp"

namespace v2xauth::link {
namespace {

/// Returns whether the driver pads the 802.11 header to a multiple of four bytes.
bool read_radiotap(Reader& in) {
  constexpr uint32_t has_timer = 1U << 0;
  constexpr uint32_t has_flags = 1U << 1;
  constexpr uint32_t has_another_bitmap = 1U << 31;
  constexpr uint8_t padded = 0x20;
  in.entering("radiotap");
  const ByteView start = in.rest();
  if (in.u8() != 0) in.unsupported("only version 0 is handled");
  in.skip(1);
  const uint64_t length = little_endian(in.take(2));
  const uint64_t fields = little_endian(in.take(4));
  for (uint64_t bitmap = fields; (bitmap & has_another_bitmap) != 0;) bitmap = little_endian(in.take(4));
  // Radiotap aligns each field to its size, and the TSFT timer has eight bytes.
  if ((fields & has_timer) != 0) in.skip(in.since(start).size() % 8 + 8);
  const uint8_t flags = (fields & has_flags) != 0 ? in.u8() : 0;
  if (length < in.since(start).size()) in.malformed("the header is shorter than its fields");
  in.skip(length - in.since(start).size());
  return (flags & padded) != 0;
}

uint16_t read_data_frame(Reader& in, bool padded) {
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
  // The duration, three addresses and the sequence field, whose fragment number Cohda radios fill with junk.
  in.skip(2 + 3 * 6 + 2);
  if ((flags & four_addresses) == four_addresses) in.skip(6);
  if ((kind & has_qos) != 0) {
    if ((little_endian(in.take(2)) & aggregated) != 0) in.unsupported("aggregated frames are not handled");
    if ((flags & has_ht_control) != 0) in.skip(4);
  }
  if (padded) in.skip(in.since(start).size() % 4);  // Header lengths are even, so this pads to 4.
  if (as_text(in.rest()).starts_with(snap)) in.skip(snap.size());
  return in.u16();
}

}  // namespace

uint16_t read_802_11(Reader& in) { return read_data_frame(in, false); }

uint16_t read_radiotap_and_802_11(Reader& in) { return read_data_frame(in, read_radiotap(in)); }

}  // namespace v2xauth::link

#include "link/wsmp.hpp"

#include <bit>

namespace v2xauth::link {
namespace {

/// Reads a count or length: one byte if below 128, or else two bytes that start with the bits 10.
size_t read_count(Reader& in) {
  const uint8_t first = in.u8();
  if (first < 0x80) return first;
  if (first >= 0xc0) in.malformed("a length is longer than two bytes");
  return (first & 0x3fU) << 8 | in.u8();
}

void skip_extensions(Reader& in) {
  for (size_t left = read_count(in); left > 0 && in.ok(); --left) {
    in.skip(1);  // The element's id.
    in.skip(read_count(in));
  }
}

}  // namespace

/// Leading one bits count the extra bytes, and each length has its own value range.
uint64_t read_psid(Reader& in) {
  constexpr std::array<uint64_t, 4> first_of_length = {0, 0x80, 0x4080, 0x204080};
  const uint8_t first = in.u8();
  const auto more = static_cast<size_t>(std::countl_one(first));
  if (more >= first_of_length.size()) {
    in.malformed("the PSID is longer than four bytes");
    return 0;
  }
  const uint64_t high = first & (0x7fU >> more);
  return first_of_length.at(more) + (high << 8 * more | big_endian(in.take(more)));
}

WaveShortMessage read_wsmp(Reader& in) {
  in.entering("WSMP");
  const uint8_t first = in.u8();
  if ((first & 0x07) != 3) in.unsupported("only version 3 is handled");
  if ((first & 0xf0) != 0) in.unsupported("only subtype 0 is handled");
  if ((first & 0x08) != 0) skip_extensions(in);

  const uint8_t transport = in.u8();
  if (transport > 1) in.unsupported("only addressing by PSID is handled");
  WaveShortMessage message;
  message.psid = read_psid(in);
  if (transport == 1) skip_extensions(in);
  message.body = in.take(read_count(in));
  return message;
}

}  // namespace v2xauth::link

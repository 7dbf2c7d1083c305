#pragma once

#include "base/reader.hpp"

/// The subset of DER that keys and signatures need. Lengths and integers must be in their shortest form.
namespace v2xauth::send::der {

enum Tag : uint8_t {
  integer = 2,
  bit_string = 3,
  null = 5,
  object_identifier = 6,
  sequence = 0x30,
  explicit_0 = 0xa0
};

/// Returns the length of the content.
inline size_t read_header(Reader& in, Tag tag) {
  if (in.u8() != tag) in.malformed("a DER element is of the wrong type");
  const uint8_t first = in.u8();
  if (first < 0x80) return first;
  const size_t length = first == 0x81 ? in.u8() : first == 0x82 ? in.u16() : 0;
  if (length < (first == 0x81 ? 0x80U : 0x100U))
    in.malformed("a DER length is not in its shortest form, or too large");
  return length;
}

/// Reads a non-negative INTEGER and strips its leading zero byte, so the value 0 gives an empty view.
inline ByteView read_unsigned(Reader& in) {
  const ByteView bytes = in.take(read_header(in, integer));
  if (bytes.empty() || bytes[0] >= 0x80 || (bytes.size() > 1 && bytes[0] == 0 && bytes[1] < 0x80))
    in.malformed("a DER integer is negative, or not in its shortest form");
  return in.ok() ? bytes.subspan(bytes[0] == 0 ? 1 : 0) : ByteView();
}

/// Reads a SEQUENCE of two non-negative INTEGERs, the form of an RSA key and of an ECDSA signature.
inline std::array<ByteView, 2> read_two_numbers(Reader& in) {
  std::array<ByteView, 2> numbers;
  in.within(read_header(in, sequence), [&] {
    for (ByteView& number : numbers) number = read_unsigned(in);
  });
  return numbers;
}

}  // namespace v2xauth::send::der

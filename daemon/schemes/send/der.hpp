#pragma once

#include "base/reader.hpp"

/// As much of DER as keys and signatures need. Only the shortest form of each length and number is taken.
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

/// Without the zero byte that keeps it positive, so that zero is empty.
inline ByteView read_unsigned(Reader& in) {
  const ByteView bytes = in.take(read_header(in, integer));
  if (bytes.empty() || bytes[0] >= 0x80 || (bytes.size() > 1 && bytes[0] == 0 && bytes[1] < 0x80))
    in.malformed("a DER integer is negative, or not in its shortest form");
  return in.ok() ? bytes.subspan(bytes[0] == 0 ? 1 : 0) : ByteView();
}

/// A SEQUENCE of two such, as an RSA key and an ECDSA signature are.
inline std::array<ByteView, 2> read_two_numbers(Reader& in) {
  std::array<ByteView, 2> numbers;
  in.within(read_header(in, sequence), [&] {
    for (ByteView& number : numbers) number = read_unsigned(in);
  });
  return numbers;
}

}  // namespace v2xauth::send::der

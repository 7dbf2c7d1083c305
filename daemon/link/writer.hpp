#pragma once

#include <bit>

#include "base/bytes.hpp"
#include "link/its_time.hpp"
#include "link/position.hpp"

namespace v2xauth::link {

/// Writes big-endian fields and COER lengths.
class Writer {
 public:
  Writer& number(uint64_t value, size_t size) {
    while (size-- > 0) bytes_.push_back(static_cast<uint8_t>(value >> 8 * size));
    return *this;
  }
  Writer& u8(uint64_t value) { return number(value, 1); }
  Writer& u16(uint64_t value) { return number(value, 2); }
  Writer& u32(uint64_t value) { return number(value, 4); }
  Writer& time32(ItsTime time) { return u32(time / its_second); }

  Writer& raw(ByteView bytes) {
    append(bytes_, bytes);
    return *this;
  }

  Writer& choice(unsigned index) { return u8(0x80 | index); }
  /// Writes the preamble of a SEQUENCE: its extension and presence bits.
  Writer& presence(std::initializer_list<bool> bits) {
    unsigned byte = 0;
    for (const bool bit : bits) byte = byte << 1 | (bit ? 1U : 0U);
    return u8(byte << (8 - bits.size()));
  }
  Writer& octets(ByteView bytes) {
    const size_t length = bytes.size();
    if (length >= 0x80) u8(0x80 | size_of(length));
    return number(length, size_of(length)).raw(bytes);
  }
  /// INTEGER (0..MAX), or the count of a SEQUENCE OF.
  Writer& integer(uint64_t value) { return u8(size_of(value)).number(value, size_of(value)); }
  Writer& small_signed(int8_t value) { return u8(1).u8(static_cast<uint8_t>(value)); }

  const Bytes& bytes() const { return bytes_; }

 private:
  static size_t size_of(uint64_t value) { return (static_cast<size_t>(std::bit_width(value | 1)) + 7) / 8; }

  Bytes bytes_;
};

inline Writer& write_position(Writer& out, Position position) {
  return out.u32(static_cast<uint32_t>(position.latitude)).u32(static_cast<uint32_t>(position.longitude));
}

}  // namespace v2xauth::link

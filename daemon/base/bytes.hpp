#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace v2xauth {

using ByteView = std::span<const uint8_t>;
using Bytes = std::vector<uint8_t>;
using Bytes32 = std::array<uint8_t, 32>;

inline ByteView as_bytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

inline std::string_view as_text(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline bool same_bytes(ByteView a, ByteView b) { return as_text(a) == as_text(b); }

inline void append(Bytes& to, ByteView bytes) { to.insert(to.end(), bytes.begin(), bytes.end()); }

/// big_endian() and little_endian() read an integer of up to eight bytes.
constexpr uint64_t big_endian(ByteView bytes) {
  uint64_t value = 0;
  if (bytes.size() == sizeof value) {  // Ids and times. Unrolled, this becomes one load.
#pragma GCC unroll 8
    for (size_t i = 0; i < sizeof value; ++i) value |= uint64_t{bytes[i]} << (56 - 8 * i);
    return value;
  }
  for (const uint8_t byte : bytes) value = value << 8 | byte;
  return value;
}

constexpr uint64_t little_endian(ByteView bytes) {
  uint64_t value = 0;
  for (size_t i = bytes.size(); i-- > 0;) value = value << 8 | bytes[i];
  return value;
}

/// A big-endian number of at most 32 bytes, padded with leading zeros.
Bytes32 to_bytes32(ByteView number);

/// Writes two characters for each byte.
void write_hex(char* out, ByteView bytes);
std::string to_hex(ByteView bytes);

/// Reads hex as people paste it: either case, with 0x prefixes, and with spaces, colons, commas or
/// dashes between bytes. Anything else, or half a byte, gives nothing.
std::optional<Bytes> from_hex(std::string_view text);
/// Like from_hex(), but stops at the first text that is not hex, and leaves the rest in `text`.
Bytes read_hex(std::string_view& text);

}  // namespace v2xauth

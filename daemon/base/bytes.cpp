#include "base/bytes.hpp"

#include <algorithm>
#include <stdexcept>

namespace v2xauth {
namespace {

int hex_value(char digit) {
  if (digit >= '0' && digit <= '9') return digit - '0';
  if (digit >= 'a' && digit <= 'f') return digit - 'a' + 10;
  if (digit >= 'A' && digit <= 'F') return digit - 'A' + 10;
  return -1;
}

/// The length of the separator or prefix that `text` starts with, or 0.
size_t decoration_length(std::string_view text) {
  constexpr std::string_view no_break_space = "\xc2\xa0";
  if (text.starts_with("0x") || text.starts_with("0X") || text.starts_with(no_break_space)) return 2;
  return std::string_view(" \t\r\n:,-").find(text.front()) == std::string_view::npos ? 0 : 1;
}

}  // namespace

Bytes32 to_bytes32(ByteView number) {
  Bytes32 padded{};
  if (number.size() > padded.size()) throw std::length_error("a number is longer than 32 bytes");
  std::copy_backward(number.begin(), number.end(), padded.end());
  return padded;
}

void write_hex(char* out, ByteView bytes) {
  static constexpr auto digit_pairs = [] {
    constexpr std::string_view digits = "0123456789abcdef";
    std::array<std::array<char, 2>, 256> pairs{};
    for (size_t byte = 0; byte < pairs.size(); ++byte) pairs[byte] = {digits[byte >> 4], digits[byte & 15]};
    return pairs;
  }();
  for (const uint8_t byte : bytes) out = std::copy_n(digit_pairs[byte].begin(), 2, out);
}

std::string to_hex(ByteView bytes) {
  std::string text(2 * bytes.size(), '0');
  write_hex(text.data(), bytes);
  return text;
}

Bytes read_hex(std::string_view& text) {
  Bytes bytes;
  bytes.reserve(text.size() / 2);
  while (!text.empty()) {
    const int high = hex_value(text[0]);
    const int low = text.size() > 1 ? hex_value(text[1]) : -1;
    if (high >= 0 && low >= 0) {
      bytes.push_back(static_cast<uint8_t>(high << 4 | low));
      text.remove_prefix(2);
    } else if (const size_t skip = decoration_length(text)) {
      text.remove_prefix(skip);
    } else {
      break;
    }
  }
  return bytes;
}

std::optional<Bytes> from_hex(std::string_view text) {
  Bytes bytes = read_hex(text);
  if (!text.empty()) return std::nullopt;
  return bytes;
}

}  // namespace v2xauth

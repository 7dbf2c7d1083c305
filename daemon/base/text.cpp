#include "base/text.hpp"

#include <utility>

namespace v2xauth {
namespace {

bool controls_display(uint32_t code) {
  const bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
  const bool reorders_text = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return control || reorders_text;
}

/// The length of the harmless, well-formed UTF-8 character that `text` starts with, or 0.
size_t character_length(ByteView text) {
  const uint8_t lead = text[0];
  if (lead < 0x80) return controls_display(lead) ? 0 : 1;
  const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc2 || lead > 0xf4 || text.size() < length) return 0;
  uint32_t code = lead & (0x7fU >> length);
  for (const uint8_t next : text.subspan(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | (next & 0x3fU);
  }
  const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
  const bool not_a_character = (code >= 0xd800 && code < 0xe000) || code > 0x10ffff;
  return overlong || not_a_character || controls_display(code) ? 0 : length;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    if (const size_t length = character_length(as_bytes(text))) {
      safe += text.substr(0, length);
      text.remove_prefix(length);
    } else {
      safe += "\\x" + to_hex(as_bytes(text).first(1));
      text.remove_prefix(1);
    }
  }
  return safe;
}

void TextDecoder::decode(ByteView piece, std::string& text) {
  if (encoding_ == Encoding::undecided) {
    const auto strip = [&](std::string_view mark) {
      const bool marked = as_text(piece).starts_with(mark);
      if (marked) piece = piece.subspan(mark.size());
      return marked;
    };
    encoding_ = strip("\xff\xfe")   ? Encoding::utf16_little
                : strip("\xfe\xff") ? Encoding::utf16_big
                                    : Encoding::utf8;
    if (encoding_ == Encoding::utf8) strip("\xef\xbb\xbf");
  }
  if (encoding_ == Encoding::utf8) {
    text += as_text(piece);
    return;
  }
  for (const uint8_t byte : piece) {
    if (!odd_byte_) {
      odd_byte_ = byte;
      continue;
    }
    const uint32_t first = *std::exchange(odd_byte_, std::nullopt);
    const uint32_t second = byte;
    append_utf16(encoding_ == Encoding::utf16_big ? first << 8 | second : second << 8 | first, text);
  }
}

void TextDecoder::append_utf16(uint32_t unit, std::string& text) {
  if ((unit & 0xfc00) == 0xd800) {
    high_surrogate_ = unit & 0x3ff;
    return;
  }
  const uint32_t code = (unit & 0xfc00) == 0xdc00 ? 0x10000 + (high_surrogate_ << 10 | (unit & 0x3ff)) : unit;
  constexpr std::array<uint32_t, 4> lead_by_followers = {0x00, 0xc0, 0xe0, 0xf0};
  size_t followers = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>(lead_by_followers.at(followers) | code >> 6 * followers);
  while (followers-- > 0) text += static_cast<char>(0x80 | (code >> 6 * followers & 0x3f));
}

std::string decode_text(ByteView file) {
  std::string text;
  TextDecoder().decode(file, text);
  return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    parts.push_back(trimmed(text.substr(start, end - start)));
    start = end + 1;
  }
  return parts;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  const size_t first = text.find_first_not_of(space);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(space) - first + 1);
}

}  // namespace v2xauth

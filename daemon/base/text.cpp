#include "base/text.hpp"

#include <algorithm>
#include <utility>
#include <vector>
#include "base/error.hpp"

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
  if (std::exchange(is_at_start_, false)) {
    if (as_text(piece).starts_with("\xef\xbb\xbf")) {
      piece = piece.subspan(3);
    } else if (as_text(piece).starts_with("\xff\xfe") || as_text(piece).starts_with("\xfe\xff")) {
      iconv_t opened = iconv_open("UTF-8//IGNORE", "UTF-16");
      if (reinterpret_cast<intptr_t>(opened) == -1) throw_errno("cannot convert from UTF-16");
      converter_.reset(opened);
    }
  }
  if (!converter_) return void(text += as_text(piece));
  pending_.insert(pending_.end(), piece.begin(), piece.end());
  size_t unread = pending_.size();
  size_t room = 2 * unread;
  text.resize(text.size() + room);
  char* in = reinterpret_cast<char*>(pending_.data());
  char* out = &text[text.size() - room];
  // With //IGNORE, iconv can return early after it skips a stray surrogate, so it is called until it stalls.
  for (size_t before = 0; unread > 0 && std::exchange(before, unread) != unread;)
    iconv(converter_.get(), &in, &unread, &out, &room);
  text.resize(text.size() - room);
  pending_.erase(pending_.begin(), pending_.end() - static_cast<ptrdiff_t>(unread));
}

std::optional<std::string_view> LineReader::next() {
  line_.clear();
  ++line_number_;
  while (line_.size() <= longest_) {
    if (position_ == text_.size()) {
      const ByteView piece = read_();
      if (piece.empty()) return line_.empty() ? std::nullopt : std::optional<std::string_view>(line_);
      text_.clear();
      position_ = 0;
      decoder_.decode(piece, text_);
      continue;
    }
    const char character = text_[position_++];
    if (std::exchange(last_character_, character) == '\r' && character == '\n') continue;
    const bool ends_line = character == '\n' || character == '\r';
    if (ends_line && !std::exchange(is_skipping_, false)) return line_;
    if (!ends_line && !is_skipping_) line_ += character;
  }
  is_skipping_ = true;
  return line_;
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

namespace {

/// The edit distance: insertions, deletions, substitutions and swaps of neighbouring letters.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector table(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      size_t& slips = table[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      slips = std::min(
          {table[i - 1][j] + 1, table[i][j - 1] + 1, table[i - 1][j - 1] + (a[i - 1] != b[j - 1] ? 1 : 0)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        slips = std::min(slips, table[i - 2][j - 2] + 1);
    }
  }
  return table.back().back();
}

bool is_an_end_of(std::string_view whole, std::string_view part) {
  return part.size() >= 3 && (whole.starts_with(part) || whole.ends_with(part));
}

}  // namespace

std::optional<std::string_view> nearest_name(std::string_view typed,
                                             std::span<const std::string_view> names) {
  constexpr size_t longest_compared = 64;
  std::string plain(typed.substr(0, longest_compared));
  for (char& letter : plain)
    letter = letter == '-' ? '_' : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));

  std::optional<std::string_view> nearest;
  size_t fewest = SIZE_MAX;
  for (const std::string_view name : names) {
    const size_t slips = edit_distance(plain, name);
    const bool is_near = 3 * slips <= name.size() || is_an_end_of(name, plain) || is_an_end_of(plain, name);
    if (!is_near || slips >= fewest) continue;
    nearest = name;
    fewest = slips;
  }
  return nearest;
}

}  // namespace v2xauth

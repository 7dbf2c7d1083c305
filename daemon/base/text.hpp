#pragma once

#include <iconv.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/handle.hpp"
#include "base/memory/secret.hpp"

namespace v2xauth {

/// Makes text from a packet, file or command line safe for a terminal, a log, JSON or protobuf: the
/// result is valid UTF-8 in which control characters and stray bytes read as \xNN.
std::string printable(std::string_view text);

/// Turns a text file into UTF-8, in pieces of any size. A byte-order mark names the encoding; without one it
/// is UTF-8.
class TextDecoder {
 public:
  /// Appends to `text`. The first piece must hold the whole byte-order mark, if there is one.
  void decode(ByteView piece, std::string& text);

 private:
  bool is_at_start_ = true;
  /// Null for UTF-8.
  Handle<void, iconv_close> converter_;
  /// The first bytes of a character that continues in the next piece.
  SecretBytes pending_;
};

/// Splits a text file that arrives in pieces into lines, which may end in LF, CR LF or CR.
class LineReader {
 public:
  /// `read` returns an empty piece at the end. A line of over `longest` bytes is cut to `longest` + 1.
  LineReader(std::function<ByteView()> read, size_t longest) : read_(std::move(read)), longest_(longest) {}

  /// Returns the next line, or nothing at the end. The view is valid until the next call.
  std::optional<std::string_view> next();
  size_t line_number() const { return line_number_; }

 private:
  std::function<ByteView()> read_;
  size_t longest_;
  TextDecoder decoder_;
  std::string text_;
  size_t position_ = 0;
  char last_character_ = 0;
  std::string line_;
  size_t line_number_ = 0;
  /// True while the rest of an overlong line is being skipped.
  bool is_skipping_ = false;
};

/// Decodes a whole file with TextDecoder.
std::string decode_text(ByteView file);

/// Returns text such as "1 frame" or "2 frames".
inline std::string counted(uint64_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

/// The parts between separators, each trimmed. Empty text is one empty part.
std::vector<std::string_view> split(std::string_view text, char separator);

/// Like split(), for lines that end in LF or CR LF, or else all in CR.
inline std::vector<std::string_view> split_lines(std::string_view text) {
  return split(text, text.find('\n') != std::string_view::npos ? '\n' : '\r');
}

/// Removes leading and trailing white space.
std::string_view trimmed(std::string_view text);

/// Changes only the letters of ASCII.
inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower)
    letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  return lower;
}

/// Removes a comment that starts with # or //, and trims the rest.
inline std::string_view without_comment(std::string_view line) {
  return trimmed(line.substr(0, std::min(line.find('#'), line.find("//"))));
}

/// The same for a line that may be base64, which has slashes but no spaces.
inline std::string_view without_comment_around_base64(std::string_view line) {
  line = trimmed(line.substr(0, std::min({line.find('#'), line.find(" //"), line.find("\t//")})));
  return line.starts_with("//") &&
                 (line.size() == 2 || line.find_first_of(" \t.,:") != std::string_view::npos)
             ? ""
             : line;
}

inline std::string_view unquoted(std::string_view text) {
  return text.size() > 1 && (text.front() == '"' || text.front() == '\'') && text.back() == text.front()
             ? text.substr(1, text.size() - 2)
             : text;
}

/// The name closest to `typed`, if it differs only by case or a few edits, or one starts or ends the other.
std::optional<std::string_view> nearest_name(std::string_view typed, std::span<const std::string_view> names);

}  // namespace v2xauth

#pragma once

#include <string>
#include <string_view>

#include "base/bytes.hpp"

namespace v2xauth {

/// Makes text from a packet, file or command line safe for a terminal, a log, JSON or protobuf: the
/// result is valid UTF-8 in which control characters and stray bytes read as \xNN.
std::string printable(std::string_view text);

/// Turns a text file, as editors and shells save it, into UTF-8: drops a byte-order mark, and decodes
/// UTF-16 if the mark says so. Takes the file in pieces of any size.
class TextDecoder {
 public:
  /// Appends to `text`. The first piece must hold the whole mark, if there is one.
  void decode(ByteView piece, std::string& text);

 private:
  enum class Encoding : uint8_t { undecided, utf8, utf16_little, utf16_big };

  void append_utf16(uint32_t unit, std::string& text);

  Encoding encoding_ = Encoding::undecided;
  std::optional<uint8_t> odd_byte_;
  uint32_t high_surrogate_ = 0;
};

/// A whole file through TextDecoder.
std::string decode_text(ByteView file);

/// As "1 frame" or "2 frames".
inline std::string counted(uint64_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

/// The parts between separators, each trimmed. Empty text is one empty part.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The same for lines, which end in LF or CR LF, or else all in CR.
inline std::vector<std::string_view> split_lines(std::string_view text) {
  return split(text, text.find('\n') != std::string_view::npos ? '\n' : '\r');
}

/// Without leading and trailing white space.
std::string_view trimmed(std::string_view text);

/// Trimmed, and without what follows # or //.
inline std::string_view without_comment(std::string_view line) {
  return trimmed(line.substr(0, std::min(line.find('#'), line.find("//"))));
}

inline std::string_view unquoted(std::string_view text) {
  return text.size() > 1 && text.front() == '"' && text.back() == '"' ? text.substr(1, text.size() - 2)
                                                                      : text;
}

}  // namespace v2xauth

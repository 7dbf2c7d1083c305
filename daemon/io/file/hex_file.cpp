#include <fmt/format.h>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "io/file/file_formats.hpp"

namespace v2xauth::io {
namespace {

/// One bare packet to a line. A line that is not hex is a damaged frame, so the rest keep their numbers.
class HexFile final : public FrameFile {
 public:
  explicit HexFile(InputStream input) : input_(std::move(input)) {}

  const InputStream& input() const override { return input_; }
  bool has_times() const override { return false; }

  std::optional<link::Frame> next() override {
    while (read_line()) {
      const bool too_long = line_.size() > limits::hex_line_bytes;
      const std::string_view hex = without_comment(line_);
      const bool is_hex_cut = too_long && hex.size() == trimmed(line_).size();
      if (hex.empty() && !is_hex_cut) continue;

      std::optional<Bytes> bytes = is_hex_cut ? std::nullopt : from_hex(unquoted(hex));
      damage_ = bytes ? ""
                      : fmt::format("line {} is {}", line_number_,
                                    too_long ? "too long" : "not whole bytes of hex");
      bytes_ = std::move(bytes).value_or(Bytes());
      return link::Frame{.bytes = bytes_, .damage = damage_};
    }
    return std::nullopt;
  }

 private:
  /// Keeps one byte more than a line may have. Takes LF, CRLF and CR as line ends.
  bool read_line() {
    line_.clear();
    ++line_number_;
    while (true) {
      if (position_ == text_.size()) {
        const ByteView piece = input_.read();
        if (piece.empty()) return !line_.empty();
        text_.clear();
        position_ = 0;
        decoder_.decode(piece, text_);
        continue;
      }
      const char character = text_[position_++];
      const bool ends_crlf = std::exchange(last_character_, character) == '\r' && character == '\n';
      if (ends_crlf) continue;
      if (character == '\n' || character == '\r') return true;
      if (line_.size() <= limits::hex_line_bytes) line_ += character;
    }
  }

  InputStream input_;
  TextDecoder decoder_;
  std::string text_;
  size_t position_ = 0;
  char last_character_ = 0;
  std::string line_;
  uint64_t line_number_ = 0;
  Bytes bytes_;
  std::string damage_;
};

}  // namespace

std::unique_ptr<FrameFile> open_hex_file(InputStream input) {
  return std::make_unique<HexFile>(std::move(input));
}

}  // namespace v2xauth::io

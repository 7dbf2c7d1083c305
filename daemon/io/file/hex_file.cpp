#include <fmt/format.h>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "io/file/frame_file.hpp"

namespace v2xauth::io {
namespace {

/// Each line is a bare packet. A line that is not hex is a damaged frame, so later ones keep their numbers.
class HexFile final : public FrameFile {
 public:
  explicit HexFile(InputStream input) : input_(std::move(input)) {}

  const InputStream& input() const override { return input_; }
  bool has_times() const override { return false; }

  std::optional<link::Frame> next() override {
    while (const std::optional<std::string_view> line = lines_.next()) {
      const bool too_long = line->size() > limits::hex_line_bytes;
      const std::string_view hex = without_comment(*line);
      const bool is_hex_cut = too_long && hex.size() == trimmed(*line).size();
      if (hex.empty() && !is_hex_cut) continue;

      std::optional<Bytes> bytes = is_hex_cut ? std::nullopt : from_hex(unquoted(hex));
      damage_ = bytes ? ""
                      : fmt::format("line {} is {}", lines_.line_number(),
                                    too_long ? "too long" : "not whole bytes of hex");
      bytes_ = std::move(bytes).value_or(Bytes());
      return link::Frame{.bytes = bytes_, .damage = damage_};
    }
    return std::nullopt;
  }

 private:
  InputStream input_;
  LineReader lines_{[this] { return input_.read(); }, limits::hex_line_bytes};
  Bytes bytes_;
  std::string damage_;
};

}  // namespace

std::unique_ptr<FrameFile> open_hex_file(InputStream input) {
  return std::make_unique<HexFile>(std::move(input));
}

}  // namespace v2xauth::io

#include <fmt/format.h>

#include "base/limits.hpp"
#include "io/file/frame_file.hpp"
#include "link/recogniser.hpp"

namespace v2xauth::io {
namespace {

/// One frame or more, back to back, as `sign --binary` writes them.
class BinaryFile final : public FrameFile {
 public:
  BinaryFile(std::unique_ptr<InputStream> stream, link::PacketLength packet_length)
      : FrameFile(std::move(stream)), packet_length_(std::move(packet_length)) {
    top_up();
    link::Envelope envelope;
    link::unwrap(link::Framing::automatic, bytes_, packet_length_, envelope);
    if (!envelope.is_recognised) throw Error(name() + what_else_it_is());
  }

  bool has_times() const override { return false; }

  std::optional<link::Frame> next() override {
    top_up();
    const ByteView rest = ByteView(bytes_).subspan(taken_);
    if (rest.empty()) return std::nullopt;
    const ByteView frame = first_frame_in(rest, packet_length_);
    if (frame.size() > limits::frame_bytes)
      throw Error(fmt::format("{} cannot be read after frame {}: nothing shows where the next one ends",
                              name(), frames_));
    taken_ += frame.size();
    ++frames_;
    return link::Frame{.framing = link::Framing::automatic, .bytes = frame};
  }

 private:
  /// A frame's end shows only once the next one is there too.
  void top_up() {
    constexpr size_t look_ahead = 2 * limits::frame_bytes;
    if (bytes_.size() - taken_ > look_ahead) return;
    bytes_.erase(bytes_.begin(), bytes_.begin() + static_cast<ptrdiff_t>(std::exchange(taken_, 0)));
    for (ByteView piece; bytes_.size() <= look_ahead && !(piece = input().read()).empty();)
      append(bytes_, piece);
  }

  std::string what_else_it_is() const {
    const ByteView bytes = bytes_;
    if (as_text(bytes).starts_with("7z\xbc\xaf") || as_text(bytes).starts_with("Rar!"))
      return " is a 7z or RAR archive; unpack it first";
    // Each record of such a log ends in a length of two bytes, the low one first, and then the packet.
    constexpr size_t longest_record_header = 64;
    for (size_t start = 8; start < std::min(bytes.size(), longest_record_header); ++start) {
      const size_t length = little_endian(bytes.subspan(start - 2, 2));
      if (length > 0 && length <= bytes.size() - start &&
          link::looks_like_frame(bytes.subspan(start, length), packet_length_) &&
          !link::find_signed_data(bytes.subspan(start + 1, length - 1)))
        return " looks like an on-board unit's binary log for USDOT's ODE, which is not read; give the JSON "
               "that ODE makes of it";
    }
    return fmt::format(" is not a capture, text or a packet: {}", link::unknown_start(bytes).detail.text());
  }

  link::PacketLength packet_length_;
  Bytes bytes_;
  size_t taken_ = 0;
  uint64_t frames_ = 0;
};

}  // namespace

std::unique_ptr<FrameFile> open_binary_file(std::unique_ptr<InputStream> input,
                                            const link::PacketLength& packet_length) {
  return std::make_unique<BinaryFile>(std::move(input), packet_length);
}

}  // namespace v2xauth::io

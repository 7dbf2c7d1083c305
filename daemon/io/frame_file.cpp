#include "io/frame_file.hpp"

#include "base/limits.hpp"
#include "base/text.hpp"
#include "io/input_stream.hpp"
#include "io/pcap_handle.hpp"

namespace v2xauth::io {
namespace {

class CaptureFile final : public FrameFile {
 public:
  explicit CaptureFile(InputStream input) : input_(std::move(input)) {
    FILE* const stream = fopencookie(this, "r", {.read = read_for_libpcap});
    if (stream == nullptr) throw_errno("cannot read " + name());
    std::array<char, PCAP_ERRBUF_SIZE> reason{};
    handle_.reset(pcap_fopen_offline(stream, reason.data()));
    if (!handle_) {
      std::ignore = fclose(stream);  // On success, the handle owns it.
      fail("in its header", reason.data());
    }
    framing_ = pcap_datalink(handle_.get()) == DLT_EN10MB ? wire::Framing::ethernet : wire::Framing::unknown;
  }

  const std::string& name() const override { return input_.name(); }
  bool has_times() const override { return true; }

  std::optional<pipeline::Frame> next() override {
    pcap_pkthdr* header = nullptr;
    const u_char* bytes = nullptr;
    const int status = pcap_next_ex(handle_.get(), &header, &bytes);
    if (status == PCAP_ERROR_BREAK && !read_failure_) return std::nullopt;
    if (status != 1) fail(fmt::format("after frame {}", frames_), pcap_geterr(handle_.get()));
    ++frames_;
    damage_ = capture_damage(*header);
    // Classic pcap counts seconds without a sign, but libpcap reads them with one.
    const int64_t seconds =
        header->ts.tv_sec < 0 ? static_cast<uint32_t>(header->ts.tv_sec) : header->ts.tv_sec;
    return pipeline::Frame{.framing = framing_,
                           .bytes = {bytes, header->caplen},
                           .damage = damage_,
                           .received = from_unix(seconds, header->ts.tv_usec)};
  }

 private:
  /// An exception must not pass through C, so it is kept for fail().
  static ssize_t read_for_libpcap(void* cookie, char* buffer, size_t size) {
    auto& file = *static_cast<CaptureFile*>(cookie);
    try {
      const ByteView piece = file.input_.read(size);
      file.ended_ = piece.empty();
      return static_cast<ssize_t>(as_text(piece).copy(buffer, size));
    } catch (...) {
      file.read_failure_ = std::current_exception();
      return -1;
    }
  }

  [[noreturn]] void fail(std::string_view where, std::string_view reason) const {
    if (read_failure_) std::rethrow_exception(read_failure_);
    throw Error(fmt::format("{} {} {}: {}", name(), ended_ ? "is cut off" : "cannot be read", where, reason));
  }

  InputStream input_;
  bool ended_ = false;
  std::exception_ptr read_failure_;
  PcapHandle handle_;
  wire::Framing framing_ = wire::Framing::unknown;
  uint64_t frames_ = 0;
  std::string damage_;
};

/// One bare packet to a line. A line that is not hex is a damaged frame, so the rest keep their numbers.
class HexFile final : public FrameFile {
 public:
  explicit HexFile(InputStream input) : input_(std::move(input)) {}

  const std::string& name() const override { return input_.name(); }
  bool has_times() const override { return false; }

  std::optional<pipeline::Frame> next() override {
    while (read_line()) {
      const bool too_long = line_.size() > limits::hex_line_bytes;
      const size_t comment = std::min(line_.find('#'), line_.find("//"));
      std::string_view hex = trimmed(std::string_view(line_).substr(0, comment));
      if (hex.empty() && (!too_long || comment != std::string::npos)) continue;
      if (hex.size() > 1 && hex.front() == '"' && hex.back() == '"') hex = hex.substr(1, hex.size() - 2);

      std::optional<Bytes> bytes = too_long && comment == std::string::npos ? std::nullopt : from_hex(hex);
      damage_ = bytes ? ""
                      : fmt::format("line {} is {}", line_number_,
                                    too_long ? "too long" : "not whole bytes of hex");
      bytes_ = std::move(bytes).value_or(Bytes());
      return pipeline::Frame{.bytes = bytes_, .damage = damage_};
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

bool is_capture(ByteView start) {
  if (start.size() < 4) return false;
  const auto magic = static_cast<uint32_t>(big_endian(start.first(4)));
  constexpr std::array<uint32_t, 4> known = {0xa1b2c3d4, 0xa1b23c4d, 0xa1b2cd34, 0x0a0d0d0a};
  return std::any_of(known.begin(), known.end(),
                     [&](uint32_t value) { return magic == value || magic == __builtin_bswap32(value); });
}

bool is_text(ByteView start) {
  const std::string text = decode_text(start.first(std::min<size_t>(start.size(), 512)));
  return std::none_of(text.begin(), text.end(), [](char c) { return static_cast<unsigned char>(c) < '\t'; });
}

}  // namespace

std::unique_ptr<FrameFile> open_frame_file(const std::string& path, std::function<void()> before_waiting) {
  InputStream input(path, std::move(before_waiting));
  const ByteView start = input.peek(4);
  if (start.empty()) throw Error(input.name() + " is empty");
  if (is_capture(start)) return std::make_unique<CaptureFile>(std::move(input));
  if (as_text(start).starts_with("\x1f\x8b")) {
    throw Error(input.name() + " is compressed with gzip; pipe it through zcat, and give - as the file");
  }
  if (!is_text(start)) throw Error(input.name() + " is not pcap, pcapng or hex text");
  return std::make_unique<HexFile>(std::move(input));
}

}  // namespace v2xauth::io

#include <stdio_ext.h>

#include "io/file/frame_file.hpp"
#include "io/file/pcap_handle.hpp"

namespace v2xauth::io {
namespace {

class PcapFile final : public FrameFile {
 public:
  explicit PcapFile(std::unique_ptr<InputStream> source) : FrameFile(std::move(source)) {
    FILE* const stream = fopencookie(this, "r", {.read = read_for_libpcap});
    if (stream == nullptr) throw_errno("cannot read " + name());
    __fsetlocking(stream, FSETLOCKING_BYCALLER);  // Only one thread reads it.
    std::array<char, PCAP_ERRBUF_SIZE> reason{};
    handle_.reset(pcap_fopen_offline(stream, reason.data()));
    if (!handle_) {
      std::ignore = fclose(stream);  // On success, the handle owns it.
      fail("in its header", reason.data());
    }
    // libpcap gives raw IP a number of its own, which files do not use.
    link_type_ =
        pcap_datalink(handle_.get()) == DLT_RAW ? 101 : static_cast<uint16_t>(pcap_datalink(handle_.get()));
  }

  bool has_times() const override { return true; }

  std::optional<link::Frame> next() override {
    std::optional<link::Frame> frame;
    pcap_pkthdr* header = nullptr;
    const u_char* bytes = nullptr;
    const int status = pcap_next_ex(handle_.get(), &header, &bytes);
    if (status == PCAP_ERROR_BREAK && !read_failure_) return frame;
    if (status != 1) fail(fmt::format("after frame {}", frames_), pcap_geterr(handle_.get()));
    ++frames_;
    damage_ = capture_damage(link_type_, header->caplen, header->len);
    // Classic pcap counts seconds without a sign, but libpcap reads them with one.
    const int64_t seconds =
        header->ts.tv_sec < 0 ? static_cast<uint32_t>(header->ts.tv_sec) : header->ts.tv_sec;
    // Copying a frame whose small fields have just been written would stall the processor.
    frame.emplace();
    frame->framing = link::framing_of_link_type(link_type_);
    frame->bytes = {bytes, header->caplen};
    frame->damage = damage_;
    frame->received = from_unix(seconds, header->ts.tv_usec);
    frame->link_type = link_type_;
    frame->original_length = header->len;
    return frame;
  }

 private:
  /// An exception must not pass through libpcap's C code, so it is saved for fail().
  static ssize_t read_for_libpcap(void* cookie, char* buffer, size_t size) {
    auto& file = *static_cast<PcapFile*>(cookie);
    try {
      const ByteView piece = file.input().read(size);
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

  bool ended_ = false;
  std::exception_ptr read_failure_;
  PcapHandle handle_;
  uint16_t link_type_ = 0;
  uint64_t frames_ = 0;
  std::string damage_;
};

}  // namespace

std::unique_ptr<FrameFile> open_pcap_file(std::unique_ptr<InputStream> input) {
  return std::make_unique<PcapFile>(std::move(input));
}

}  // namespace v2xauth::io

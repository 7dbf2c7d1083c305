#pragma once

#include <memory>

#include "io/file/input_stream.hpp"
#include "link/frame.hpp"

namespace v2xauth::io {

/// The frames of a capture, of text or of a binary file, read in constant memory.
class FrameFile : public Interface {
 public:
  explicit FrameFile(std::unique_ptr<InputStream> input) : input_(std::move(input)) {}

  InputStream& input() const { return *input_; }
  const std::string& name() const { return input().name(); }
  /// True if the frames have reception times.
  virtual bool has_times() const = 0;
  /// Absent at the end. The views last until the next call. Throws Error if the file is cut off or damaged.
  virtual std::optional<link::Frame> next() = 0;

 private:
  std::unique_ptr<InputStream> input_;
};

/// Detects the format from the content. "-" is standard input. Throws an Error that names the file.
std::unique_ptr<FrameFile> open_frame_file(const std::string& path, const link::PacketLength& packet_length,
                                           InputSettings settings = {});

/// Whether a file starts as pcap or pcapng does.
bool is_capture(const std::string& path);

/// The formats among which open_frame_file() chooses.
std::unique_ptr<FrameFile> open_pcap_file(std::unique_ptr<InputStream> input);
std::unique_ptr<FrameFile> open_pcapng_file(std::unique_ptr<InputStream> input);
std::unique_ptr<FrameFile> open_text_file(std::unique_ptr<InputStream> input,
                                          const link::PacketLength& packet_length);
std::unique_ptr<FrameFile> open_binary_file(std::unique_ptr<InputStream> input,
                                            const link::PacketLength& packet_length);

/// Describes a frame that the capture truncated, or whose link type is not handled. Otherwise it is empty.
std::string capture_damage(uint16_t link_type, uint64_t captured, uint64_t length);

/// Returns the first of the frames that lie back to back in the bytes, with any padding or checksum after it.
ByteView first_frame_in(ByteView bytes, const link::PacketLength& packet_length);

}  // namespace v2xauth::io

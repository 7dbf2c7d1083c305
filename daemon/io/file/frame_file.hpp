#pragma once

#include <fmt/format.h>
#include <memory>
#include "io/file/input_stream.hpp"
#include "link/frame.hpp"

namespace v2xauth::io {

/// The frames of a pcap, pcapng or hex file, gzipped or not, read in constant memory.
class FrameFile : public Interface {
 public:
  virtual const InputStream& input() const = 0;
  const std::string& name() const { return input().name(); }
  /// True if the frames have reception times. Hex text has none.
  virtual bool has_times() const = 0;
  /// Absent at the end. The views last until the next call. Throws Error if the file is cut off or damaged.
  virtual std::optional<link::Frame> next() = 0;
};

/// Detects the format from the content. "-" is standard input. Throws an Error that names the file.
std::unique_ptr<FrameFile> open_frame_file(const std::string& path, InputSettings settings = {});

/// Whether a file starts as pcap or pcapng does.
bool is_capture(const std::string& path);

/// The formats among which open_frame_file() chooses.
std::unique_ptr<FrameFile> open_pcap_file(InputStream input);
std::unique_ptr<FrameFile> open_pcapng_file(InputStream input);
std::unique_ptr<FrameFile> open_hex_file(InputStream input);

/// Describes a frame that the capture truncated. Returns empty text for a whole frame.
inline std::string capture_damage(uint64_t captured, uint64_t length) {
  if (captured >= length) return {};
  return fmt::format("the capture kept only {} of the frame's {} bytes", captured, length);
}

}  // namespace v2xauth::io

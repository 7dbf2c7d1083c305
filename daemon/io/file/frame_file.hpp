#pragma once

#include <memory>
#include "io/file/input_stream.hpp"
#include "link/frame.hpp"

namespace v2xauth::io {

/// The frames of a pcap, pcapng or hex file, gzipped or not, read in constant memory.
class FrameFile {
 public:
  FrameFile() = default;
  FrameFile(const FrameFile&) = delete;
  FrameFile& operator=(const FrameFile&) = delete;
  virtual ~FrameFile() = default;

  virtual const InputStream& input() const = 0;
  const std::string& name() const { return input().name(); }
  /// Whether its frames have times of reception. Hex text has none.
  virtual bool has_times() const = 0;
  /// Absent at the end. The views last until the next call. Throws Error where the file breaks off.
  virtual std::optional<link::Frame> next() = 0;
};

/// Tells the format by content. "-" is standard input. Throws an Error that names the file.
std::unique_ptr<FrameFile> open_frame_file(const std::string& path, InputSettings settings = {});

/// Whether a file starts as pcap or pcapng does.
bool is_capture(const std::string& path);

}  // namespace v2xauth::io

#pragma once

#include "io/file/frame_file.hpp"
#include "io/file/input_stream.hpp"

/// The formats among which open_frame_file() chooses.
namespace v2xauth::io {

std::unique_ptr<FrameFile> open_pcap_file(InputStream input);
std::unique_ptr<FrameFile> open_pcapng_file(InputStream input);
std::unique_ptr<FrameFile> open_hex_file(InputStream input);

}  // namespace v2xauth::io

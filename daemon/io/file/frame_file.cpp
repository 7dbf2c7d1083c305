#include "io/file/frame_file.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace v2xauth::io {
namespace {

bool is_pcap(ByteView start) {
  if (start.size() < 4) return false;
  const auto is_magic = [](uint64_t value) {
    return value == 0xa1b2c3d4 || value == 0xa1b23c4d || value == 0xa1b2cd34;
  };
  return is_magic(big_endian(start.first(4))) || is_magic(little_endian(start.first(4)));
}

bool is_pcapng(ByteView start) { return as_text(start).starts_with("\n\r\r\n"); }

bool is_text(ByteView start) {
  const std::string text = decode_text(start.first(std::min<size_t>(start.size(), 512)));
  return std::none_of(text.begin(), text.end(), [](char c) { return static_cast<unsigned char>(c) < '\t'; });
}

}  // namespace

std::unique_ptr<FrameFile> open_frame_file(const std::string& path, InputSettings settings) {
  InputStream input(path, std::move(settings));
  const ByteView start = input.peek(4);
  if (start.empty()) throw Error(input.name() + " is empty");
  if (is_pcap(start)) return open_pcap_file(std::move(input));
  if (is_pcapng(start)) return open_pcapng_file(std::move(input));
  if (!is_text(start)) throw Error(input.name() + " is not pcap, pcapng or hex text");
  return open_hex_file(std::move(input));
}

bool is_capture(const std::string& path) {
  InputStream input(path, {});
  const ByteView start = input.peek(4);
  return is_pcap(start) || is_pcapng(start);
}

}  // namespace v2xauth::io

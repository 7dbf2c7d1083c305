#include "io/file/frame_file.hpp"

#include <fmt/format.h>
#include <pcap/pcap.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "link/recogniser.hpp"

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
  // A console's log can have a little noise, and any packet has far more such bytes in its headers.
  return 100 * std::ranges::count_if(text, [](char c) { return static_cast<unsigned char>(c) < '\t'; }) <=
             std::ssize(text) &&
         !link::find_signed_data(start);
}

}  // namespace

std::unique_ptr<FrameFile> open_frame_file(const std::string& path, const link::PacketLength& packet_length,
                                           InputSettings settings) {
  auto input = std::make_unique<InputStream>(path, std::move(settings));
  const ByteView start = input->peek(4);
  if (start.empty()) throw Error(input->name() + " is empty");
  if (is_pcap(start)) return open_pcap_file(std::move(input));
  if (is_pcapng(start)) return open_pcapng_file(std::move(input));
  return is_text(start) ? open_text_file(std::move(input), packet_length)
                        : open_binary_file(std::move(input), packet_length);
}

std::string capture_damage(uint16_t link_type, uint64_t captured, uint64_t length) {
  if (link::framing_of_link_type(link_type) == link::Framing::unknown) {
    const char* const name = pcap_datalink_val_to_description(link_type);
    return fmt::format("link type {} ({}) is not handled", link_type,
                       name != nullptr ? name : "private or unassigned");
  }
  return captured < length ? fmt::format("the capture kept only {} of the frame's {} bytes", captured, length)
                           : "";
}

ByteView first_frame_in(ByteView bytes, const link::PacketLength& packet_length) {
  link::Envelope envelope;
  link::unwrap(link::Framing::automatic, bytes, packet_length, envelope);
  return bytes.first(bytes.size() - link::frame_after(bytes, envelope, packet_length).size());
}

bool is_capture(const std::string& path) {
  InputStream input(path, {});
  const ByteView start = input.peek(4);
  return is_pcap(start) || is_pcapng(start);
}

}  // namespace v2xauth::io

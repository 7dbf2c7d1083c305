#include <sys/mman.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "io/file/frame_file.hpp"
#include "tests/fuzz/targets.hpp"
#include "tools/traffic/packet_length.hpp"
#include "verifier/trust.hpp"

namespace v2xauth::fuzz {
namespace {

std::string file_with(ByteView content) {
  static const FileDescriptor file(memfd_create("input", 0));
  require(ftruncate(file.get(), 0) == 0 &&
              pwrite(file.get(), content.data(), content.size(), 0) == std::ssize(content),
          "the input can be written");
  return "/proc/self/fd/" + std::to_string(file.get());
}

void read_frames(const std::string& path) {
  try {
    const auto file = io::open_frame_file(path, packet_length);
    while (const std::optional<link::Frame> frame = file->next()) {
      require(from_hex(to_hex(frame->bytes)) == Bytes(frame->bytes.begin(), frame->bytes.end()),
              "hex is read as it was written");
      if (frame->received) to_iso8601(*frame->received);
    }
  } catch (const Error& error) {
    require(std::string_view(error.what()).find(path) != std::string_view::npos, "an error names its file");
  }
}

}  // namespace

void hex(ByteView input) {
  const std::string path = file_with(input);
  read_frames(path);
  const trust::TrustFile file = verifier::read_trust_file(path);
  require(!file.may_hide_list || !file.problem.empty(), "a file that stops start-up has a reason");
  const std::string shown = printable(as_text(input));
  require(std::ranges::none_of(shown, [](uint8_t byte) { return byte < ' ' || byte == 0x7f; }),
          "text cannot steer a terminal");
}

void captures(ByteView input) { read_frames(file_with(input)); }

}  // namespace v2xauth::fuzz

// libpcap is not used: it refuses files with several link types, which sniffers with several radios write.
#include <fmt/format.h>

#include "base/error.hpp"
#include "base/reader.hpp"
#include "io/file/frame_file.hpp"

namespace v2xauth::io {
namespace {

enum BlockType : uint32_t {
  interface_description = 1,
  obsolete_packet = 2,
  simple_packet = 3,
  enhanced_packet = 6,
  section_header = 0x0a0d0d0a,
};

constexpr size_t largest_block = size_t{16} << 20;
constexpr size_t most_interfaces = 65536;

struct CaptureInterface {
  uint16_t link_type = 0;
  uint64_t snapshot_length = 0;
  uint64_t ticks_per_second = 1'000'000;
  int64_t offset_seconds = 0;

  WallTime time_of(uint64_t ticks) const {
    const __int128_t seconds = __int128_t{ticks / ticks_per_second} + offset_seconds;
    const __uint128_t microseconds = __uint128_t{ticks % ticks_per_second} * 1'000'000 / ticks_per_second;
    return from_unix(static_cast<int64_t>(std::min<__int128_t>(seconds, INT64_MAX)),
                     static_cast<int64_t>(microseconds));
  }
};

class PcapngFile final : public FrameFile {
 public:
  explicit PcapngFile(std::unique_ptr<InputStream> stream) : FrameFile(std::move(stream)) {}

  bool has_times() const override { return true; }

  std::optional<link::Frame> next() override {
    while (read_block()) {
      const uint64_t type = number(ByteView(block_).first(4));
      Reader body(ByteView(block_).subspan(8, block_.size() - 12));
      std::optional<link::Frame> frame;
      if (type == section_header) start_section(body);
      if (type == interface_description) add_interface(body);
      if (type == enhanced_packet || type == obsolete_packet) {
        frame = read_packet(body, type == enhanced_packet);
      }
      if (type == simple_packet) frame = read_simple_packet(body);
      if (!body.ok()) fail("a block is shorter than its content");
      if (!frame) continue;
      ++frames_;
      return frame;
    }
    return std::nullopt;
  }

 private:
  uint64_t number(ByteView bytes) const { return big_endian_ ? big_endian(bytes) : little_endian(bytes); }

  /// Reads a whole block into block_, unless the file has ended. A block's length stands at both of its ends.
  bool read_block() {
    constexpr size_t smallest_block = 12;
    block_.clear();
    if (!fill_block(1)) return false;
    require(fill_block(smallest_block));
    if (number(ByteView(block_).first(4)) == section_header) {
      constexpr uint64_t byte_order_mark = 0x1a2b3c4d;
      big_endian_ = big_endian(ByteView(block_).last(4)) == byte_order_mark;
      if (number(ByteView(block_).last(4)) != byte_order_mark) fail("a section has no byte order");
    }
    const uint64_t length = number(ByteView(block_).subspan(4, 4));
    if (length < smallest_block || length % 4 != 0 || length > largest_block) {
      fail(fmt::format("a block claims {} bytes", length));
    }
    require(fill_block(length));
    if (number(ByteView(block_).last(4)) != length) fail("a block's two lengths differ");
    return true;
  }

  bool fill_block(size_t size) {
    while (block_.size() < size) {
      const ByteView piece = input().read(size - block_.size());
      if (piece.empty()) return false;
      append(block_, piece);
    }
    return true;
  }

  void start_section(Reader& body) {
    body.skip(4);
    if (number(body.take(2)) != 1) fail("only version 1 of pcapng is handled");
    interfaces_.clear();
  }

  void add_interface(Reader& body) {
    enum Option { end_of_options = 0, time_resolution = 9, time_offset = 14 };
    if (interfaces_.size() == most_interfaces) fail("it has too many interfaces");
    CaptureInterface& added = interfaces_.emplace_back();
    added.link_type = static_cast<uint16_t>(number(body.take(2)));
    body.skip(2);
    added.snapshot_length = number(body.take(4));
    while (!body.rest().empty()) {
      const uint64_t option = number(body.take(2));
      if (option == end_of_options) break;
      const ByteView value = body.take(number(body.take(2)));
      body.skip((4 - value.size() % 4) % 4);
      if (option == time_resolution && value.size() == 1) added.ticks_per_second = ticks_per_second(value[0]);
      if (option == time_offset && value.size() == 8) {
        added.offset_seconds = static_cast<int64_t>(number(value));
      }
    }
  }

  /// The resolution is an exponent of ten, or of two if its top bit is set.
  uint64_t ticks_per_second(uint8_t resolution) const {
    uint64_t ticks = 1;
    for (int power = resolution & 0x7f; power > 0; --power) {
      if (__builtin_mul_overflow(ticks, resolution < 0x80 ? 10U : 2U, &ticks)) {
        fail("its times are too finely divided");
      }
    }
    return ticks;
  }

  link::Frame read_packet(Reader& body, bool enhanced) {
    const ByteView interface_field = body.take(4);
    const CaptureInterface& from =
        interface_number(number(interface_field.first(enhanced || !body.ok() ? interface_field.size() : 2)));
    const uint64_t high_ticks = number(body.take(4));
    const uint64_t ticks = high_ticks << 32 | number(body.take(4));
    const uint64_t captured = number(body.take(4));
    const uint64_t length = number(body.take(4));
    return frame_of(from, body.take(captured), length, from.time_of(ticks));
  }

  /// A simple packet block has no time, and only the interface's snapshot length says how much was captured.
  link::Frame read_simple_packet(Reader& body) {
    const CaptureInterface& from = interface_number(0);
    const uint64_t length = number(body.take(4));
    const uint64_t captured = from.snapshot_length == 0 ? length : std::min(length, from.snapshot_length);
    return frame_of(from, body.take(captured), length, std::nullopt);
  }

  link::Frame frame_of(const CaptureInterface& from, ByteView captured, uint64_t length,
                       std::optional<WallTime> time) {
    damage_ = capture_damage(from.link_type, captured.size(), length);
    return {.framing = link::framing_of_link_type(from.link_type),
            .bytes = captured,
            .damage = damage_,
            .received = time,
            .link_type = from.link_type,
            .original_length = length};
  }

  const CaptureInterface& interface_number(uint64_t index) const {
    if (index >= interfaces_.size()) fail("a packet names an interface that was not described");
    return interfaces_[index];
  }

  void require(bool complete) const {
    if (!complete) {
      throw Error(fmt::format("{} is cut off after frame {}: its last block is incomplete", name(), frames_));
    }
  }

  [[noreturn]] void fail(std::string_view reason) const {
    throw Error(fmt::format("{} cannot be read after frame {}: {}", name(), frames_, reason));
  }

  Bytes block_;
  bool big_endian_ = false;
  std::vector<CaptureInterface> interfaces_;
  uint64_t frames_ = 0;
  std::string damage_;
};

}  // namespace

std::unique_ptr<FrameFile> open_pcapng_file(std::unique_ptr<InputStream> input) {
  return std::make_unique<PcapngFile>(std::move(input));
}

}  // namespace v2xauth::io

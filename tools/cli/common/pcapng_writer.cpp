#include "tools/cli/common/pcapng_writer.hpp"

#include "base/error.hpp"
#include "link/writer.hpp"

namespace v2xauth::cli {
namespace {

// The file is big-endian, as a Writer is.
using link::Writer;

enum BlockType : uint32_t { interface_description = 1, enhanced_packet = 6, section_header = 0x0a0d0d0a };

}  // namespace

Bytes padded(ByteView bytes) {
  Bytes whole(bytes.begin(), bytes.end());
  whole.resize((whole.size() + 3) / 4 * 4);
  return whole;
}

PcapngWriter::PcapngWriter(std::string path)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "wbe")) {
  if (!file_) throw_errno("cannot create " + path_);
  constexpr uint32_t byte_order_mark = 0x1a2b3c4d;
  write_block(section_header, Writer().u32(byte_order_mark).u16(1).u16(0).number(UINT64_MAX, 8).bytes());
}

void PcapngWriter::write(const CommentedFrame& frame) {
  constexpr uint16_t comment_option = 1;
  Writer body;
  body.u32(interface_for(frame.link_type))
      .number(static_cast<uint64_t>(frame.time.time_since_epoch().count()), 8);
  body.u32(frame.bytes.size()).u32(frame.original_length).raw(padded(frame.bytes));
  for (const std::string& comment : frame.comments)
    body.u16(comment_option).u16(comment.size()).raw(padded(as_bytes(comment)));
  write_block(enhanced_packet, body.u32(0).bytes());
}

void PcapngWriter::flush() {
  if (std::fflush(file_.get()) != 0) throw_errno("cannot write " + path_);
}

uint32_t PcapngWriter::interface_for(uint16_t link_type) {
  const auto [entry, is_new] = interfaces_.try_emplace(link_type, interfaces_.size());
  if (is_new) write_block(interface_description, Writer().u16(link_type).u16(0).u32(0).bytes());
  return entry->second;
}

void PcapngWriter::write_block(uint32_t type, ByteView body) {
  const size_t length = body.size() + 12;
  const Bytes block = Writer().u32(type).u32(length).raw(body).u32(length).bytes();
  if (std::fwrite(block.data(), 1, block.size(), file_.get()) != block.size())
    throw_errno("cannot write " + path_);
}

}  // namespace v2xauth::cli

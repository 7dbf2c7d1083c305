#include "tools/cli/files/commented_capture.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "link/capture_headers.hpp"
#include "tools/traffic/writer.hpp"

namespace v2xauth::cli {
namespace {

// The file is big-endian, as a Writer is.
using traffic::Writer;

enum BlockType : uint32_t { interface_description = 1, enhanced_packet = 6, section_header = 0x0a0d0d0a };

Bytes padded(ByteView bytes) {
  Bytes whole(bytes.begin(), bytes.end());
  whole.resize((whole.size() + 3) / 4 * 4);
  return whole;
}

std::string comment_on(const scheme::Record& record) {
  std::string comment(name_of(record.outcome));
  if (!record.detail.empty()) comment += ": " + printable(record.detail);
  if (!record.signer.empty())
    comment += fmt::format(" (signer {}, signature {})", record.signer_text(), name_of(record.signature));
  return comment;
}

}  // namespace

CommentedCapture::CommentedCapture(std::string path)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "wbe")) {
  if (!file_) throw_errno("cannot create " + path_);
  constexpr uint32_t byte_order_mark = 0x1a2b3c4d;
  write_block(section_header, Writer().u32(byte_order_mark).u16(1).u16(0).number(UINT64_MAX, 8).bytes());
}

void CommentedCapture::hold(const link::Frame& frame) {
  if (frame.link_type) {
    held_.push_back({*frame.link_type, {frame.bytes.begin(), frame.bytes.end()}, frame.original_length});
    return;
  }
  const Bytes name = padded(as_bytes(link::dot2_dissector));
  const Bytes bytes =
      Writer().u16(link::dissector_name_tag).u16(name.size()).raw(name).u32(0).raw(frame.bytes).bytes();
  held_.push_back({link::exported_pdu_link_type, bytes, bytes.size()});
}

void CommentedCapture::write(const scheme::Record& record) {
  constexpr uint16_t comment_option = 1;
  const Held& frame = held_.front();
  const WallTime time = record.received.value_or(record.generated.value_or(WallTime()));
  const std::string comment = comment_on(record);
  Writer body;
  body.u32(interface_for(frame.link_type)).number(static_cast<uint64_t>(time.time_since_epoch().count()), 8);
  body.u32(frame.bytes.size()).u32(frame.original_length).raw(padded(frame.bytes));
  body.u16(comment_option).u16(comment.size()).raw(padded(as_bytes(comment))).u32(0);
  write_block(enhanced_packet, body.bytes());
  held_.pop_front();
}

void CommentedCapture::flush() {
  if (std::fflush(file_.get()) != 0) throw_errno("cannot write " + path_);
}

uint32_t CommentedCapture::interface_for(uint16_t link_type) {
  const auto [entry, is_new] = interfaces_.try_emplace(link_type, interfaces_.size());
  if (is_new) write_block(interface_description, Writer().u16(link_type).u16(0).u32(0).bytes());
  return entry->second;
}

void CommentedCapture::write_block(uint32_t type, ByteView body) {
  const size_t length = body.size() + 12;
  const Bytes block = Writer().u32(type).u32(length).raw(body).u32(length).bytes();
  if (std::fwrite(block.data(), 1, block.size(), file_.get()) != block.size())
    throw_errno("cannot write " + path_);
}

}  // namespace v2xauth::cli

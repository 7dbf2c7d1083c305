#include "tools/cli/files/commented_capture.hpp"

#include <utility>

#include "link/capture_headers.hpp"
#include "link/recogniser.hpp"
#include "link/writer.hpp"
#include "tools/traffic/packet_length.hpp"

namespace v2xauth::cli {

/// A frame from text gets the link type of its first header, or else the name of Wireshark's dissector.
void CommentedCapture::hold(const link::Frame& frame) {
  link::Envelope envelope;
  if (!frame.link_type) link::unwrap(frame.framing, frame.bytes, packet_length, envelope);
  if (const std::optional<uint16_t> link_type =
          frame.link_type ? frame.link_type : link::link_type_of(envelope.framing)) {
    held_.push_back({*link_type,
                     {frame.bytes.begin(), frame.bytes.end()},
                     std::max(frame.original_length, frame.bytes.size())});
    return;
  }
  const std::string_view dissector = link::dissector_of(envelope.framing);
  const Bytes name = padded(as_bytes(dissector));
  const Bytes bytes =
      link::Writer().u16(link::dissector_name_tag).u16(name.size()).raw(name).u32(0).raw(frame.bytes).bytes();
  held_.push_back({link::exported_pdu_link_type, bytes, bytes.size()});
}

void CommentedCapture::add(const scheme::Record& record) {
  if (std::exchange(latest_frame_, record.frame) != record.frame && !held_.front().comments.empty()) {
    writer_.write(held_.front());
    held_.pop_front();
  }
  held_.front().time = record.received.value_or(record.generated.value_or(WallTime()));
  held_.front().comments.push_back(verdict_text(record));
}

void CommentedCapture::flush() {
  for (; !held_.empty(); held_.pop_front()) writer_.write(held_.front());
  writer_.flush();
}

}  // namespace v2xauth::cli

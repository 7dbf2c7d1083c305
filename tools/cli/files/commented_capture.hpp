#pragma once

#include <deque>

#include "link/frame.hpp"
#include "scheme/record.hpp"
#include "tools/cli/common/pcapng_writer.hpp"

namespace v2xauth::cli {

/// Writes frames to a pcapng file, each with the outcomes of its packets as comments.
class CommentedCapture {
 public:
  explicit CommentedCapture(std::string path) : writer_(std::move(path)) {}

  /// Keeps the frame until its records come. They come in the same order.
  void hold(const link::Frame& frame);
  void add(const scheme::Record& record);
  /// All held frames must have had their records.
  void flush();

 private:
  PcapngWriter writer_;
  std::deque<CommentedFrame> held_;
  uint64_t latest_frame_ = 0;
};

}  // namespace v2xauth::cli

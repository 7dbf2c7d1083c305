#pragma once

#include <optional>

#include "base/time.hpp"
#include "link/framing.hpp"

namespace v2xauth::link {

using SourceId = size_t;

/// A frame as delivered by an input. The views only need to stay valid during the call.
struct Frame {
  SourceId source = 0;
  Framing framing = Framing::bare;
  ByteView bytes;
  /// The source address, if the frame is a datagram.
  std::string_view sender;
  /// Stands for the source address without its port. Time is shared fairly among such senders.
  uint32_t host = 0;
  /// A defect that the input has already detected, such as truncation.
  std::string_view damage;
  /// The kernel's receive time on both clocks. Hex text has no `received`, and files have no `arrival`.
  std::optional<WallTime> received;
  SteadyTime arrival;
  /// Copied from the capture, so that the frame can be written out again.
  std::optional<uint16_t> link_type;
  size_t original_length = 0;
};

}  // namespace v2xauth::link

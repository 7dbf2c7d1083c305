#pragma once

#include <optional>

#include "base/endpoint.hpp"
#include "base/time.hpp"
#include "link/framing.hpp"

namespace v2xauth::link {

using SourceId = size_t;

/// A frame as delivered by an input. The views only need to stay valid during the call.
struct Frame {
  SourceId source = 0;
  Framing framing = Framing::bare;
  ByteView bytes;
  /// Where the frame came from, if it is a datagram.
  std::optional<Endpoint> sender;
  /// A defect that the input has already detected, such as truncation. With Framing::unknown, it
  /// says which link type the frame has.
  std::string_view damage;
  /// The kernel's receive time on both clocks. Text may have no `received`, and files have no `arrival`.
  std::optional<WallTime> received;
  SteadyTime arrival;
  /// Copied from the capture, so that the frame can be written out again.
  std::optional<uint16_t> link_type;
  size_t original_length = 0;
};

}  // namespace v2xauth::link

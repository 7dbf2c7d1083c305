#pragma once

#include <optional>

#include "base/time.hpp"
#include "link/framing.hpp"

namespace v2xauth::link {

using SourceId = size_t;

/// A frame as a source hands it over. The views need last only for the call.
struct Frame {
  SourceId source = 0;
  Framing framing = Framing::bare;
  ByteView bytes;
  /// The address that a datagram came from.
  std::string_view sender;
  /// What the source knows to be wrong with it, such as that it was cut short.
  std::string_view damage;
  /// When the kernel received it, on each clock. Hex text has no time, and a file has no arrival.
  std::optional<WallTime> received;
  SteadyTime arrival;
  /// As a capture has them, for writing it out again.
  std::optional<uint16_t> link_type;
  size_t original_length = 0;
};

}  // namespace v2xauth::link

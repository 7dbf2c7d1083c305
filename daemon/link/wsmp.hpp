#pragma once

#include "base/reader.hpp"

namespace v2xauth::link {

/// A WAVE short message (IEEE 1609.3, WSMP version 3). Nothing in its header is signed.
struct WaveShortMessage {
  uint64_t psid = 0;
  ByteView body;
};

WaveShortMessage read_wsmp(Reader& in);

}  // namespace v2xauth::link

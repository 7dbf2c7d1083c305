#pragma once

#include "base/reader.hpp"

namespace v2xauth::link {

/// A WAVE short message (IEEE 1609.3, WSMP version 3). Nothing in its header is signed.
struct WaveShortMessage {
  uint64_t psid = 0;
  ByteView body;
};

/// Matches version 3 with extensions, or with a TPID that cannot be mistaken for a COER choice tag.
inline bool starts_like_wsmp(ByteView bytes) {
  return bytes.size() >= 2 && (bytes[0] == 0x0b || (bytes[0] == 0x03 && bytes[1] < 0x80));
}

WaveShortMessage read_wsmp(Reader& in);

/// Reads a p-encoded PSID (IEEE 1609.12, clause 4.1.3).
uint64_t read_psid(Reader& in);

}  // namespace v2xauth::link

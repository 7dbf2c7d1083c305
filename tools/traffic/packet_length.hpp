#pragma once

#include "schemes/dot2/wire/signed_data.hpp"
#include "schemes/keyed/envelope.hpp"

namespace v2xauth {

/// The link::PacketLength of all schemes, for code that reads frames and has no verifier.
inline size_t packet_length(ByteView bytes) {
  const size_t length = dot2::wire::data_length(bytes);
  return length > 0 ? length : keyed::compact_packet_length(bytes);
}

}  // namespace v2xauth

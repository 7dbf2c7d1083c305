#include "schemes/keyed/signing.hpp"

#include <fmt/format.h>

#include "base/error.hpp"

namespace v2xauth::keyed {

void check_compact(const scheme::Message& message) {
  if (message.psid > UINT32_MAX)
    throw Error(fmt::format("PSID {} does not fit the envelope's 32 bits", message.psid));
  if (message.position || message.has_headers)
    throw Error("only IEEE 1609.2 messages have a position or GeoNetworking headers");
  if (compact_time_of(message) >= compact_time_limit) throw Error("the time is too late for the envelope");
  check_payload_size(message, 0);
}

}  // namespace v2xauth::keyed

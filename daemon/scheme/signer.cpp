#include "scheme/signer.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/limits.hpp"

namespace v2xauth::scheme {

std::vector<Bytes> Signer::sign(std::span<const Message> messages) {
  for (const Message& message : messages) {
    check_psid(message.psid);
    if (message.expiry && certificate().empty()) throw Error("only IEEE 1609.2 has an expiry time");
    check(message);
  }
  std::vector<Bytes> packets;
  packets.reserve(messages.size());
  sign_checked(messages, packets);
  return packets;
}

void check_payload_size(const Message& message, size_t certificate_bytes) {
  const size_t room =
      limits::signed_payload_bytes - std::min(limits::signed_payload_bytes, certificate_bytes);
  if (message.payload.size() <= room) return;
  throw Error(
      fmt::format("the payload has {} bytes, and a packet holds at most {}", message.payload.size(), room));
}

}  // namespace v2xauth::scheme

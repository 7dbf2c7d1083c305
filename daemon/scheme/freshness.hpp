#pragma once

#include "scheme/packet.hpp"
#include "scheme/policy.hpp"

namespace v2xauth::scheme {

/// What a signed message says of its own time.
struct MessageTimes {
  link::ServiceId service;
  WallTime generated;
  /// The message's expiry time, or the end of its signer's certificate if that is sooner.
  std::optional<WallTime> expiry;
  /// A standing message, such as a DENM, is signed once and repeated.
  bool is_standing = false;
  /// Otherwise an expiry time can only shorten the message's life.
  bool expiry_may_lengthen = false;
};

/// The time against which the packet's age is judged.
inline WallTime present_for(const Packet& packet, const Policy& policy, WallTime generated) {
  return policy.clock.present(packet.record.received, generated, packet.clock_offset);
}

/// The relevance checks of IEEE 1609.2, clause 5.2.4.2, for every scheme: returns `stale`, `future` or
/// nothing. Also sets the record's age, and the times of the packet's replay entry.
std::optional<Refusal> check_freshness(Packet& packet, const Policy& policy, const MessageTimes& times);

}  // namespace v2xauth::scheme

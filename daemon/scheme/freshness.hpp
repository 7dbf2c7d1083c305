#pragma once

#include "scheme/packet.hpp"
#include "scheme/policy.hpp"

namespace v2xauth::scheme {

/// The signed times of a message, and how they are to be interpreted.
struct MessageTimes {
  link::ServiceId service;
  WallTime generated;
  /// The message's expiry time, or the end of its signer's certificate if that is sooner.
  std::optional<WallTime> expiry;
  /// A standing message, such as a DENM, is signed once and repeated.
  bool is_standing = false;
  /// Whether `expiry` may extend the service's age limit. If false, it can only shorten the limit.
  bool expiry_may_lengthen = false;
};

/// The time against which the packet's age is judged.
inline WallTime present_for(const Packet& packet, const Policy& policy, WallTime generated) {
  return policy.clock.present(packet.record.received, generated, packet.clock_offset);
}

/// Checks freshness for every scheme (IEEE 1609.2-2022, clauses 5.2.5.2.2 and 5.2.5.2.3), and returns
/// `stale`, `future` or nothing. Also sets the record's age and the times in the packet's replay entry.
std::optional<Refusal> check_freshness(Packet& packet, const Policy& policy, const MessageTimes& times);

}  // namespace v2xauth::scheme

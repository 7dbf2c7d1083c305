#include <fmt/format.h>

#include "schemes/dot2/content/message_walk.hpp"

// The DENM of ETSI EN 302 637-3 v1.3.1. TS 103 831 gives these fields the same bits.
namespace v2xauth::dot2::content {

void walk_denm(MessageWalk& in) {
  const bool has_situation = in.presence(3).next();

  const bool extended = in.flag();
  link::UperReader::Presence present = in.presence(5);
  in.skip(32 + 16 + 2 * width::timestamp);  // actionID, detectionTime and referenceTime.
  in.skip_optional(present, {1});           // termination.
  in.skip(width::reference_position);
  in.skip_optional(present, {3, 2, 17, 14});  // Distance, direction, validity and interval.
  in.skip(8);                                 // stationType.
  if (extended) in.skip_extensions();
  // A cancellation or negation names no cause.
  if (!has_situation) return;

  in.skip(1 + 2 + 3);  // The situation's extension and presence bits, and informationQuality.
  in.changed_after_version_1();
  in.skip(1);  // The extension bit of eventType.
  fmt::memory_buffer cause;
  fmt::format_to(fmt::appender(cause), "cause{}", in.bits(8));
  in.claim({cause.data(), cause.size()});
}

}  // namespace v2xauth::dot2::content

#include "scheme/freshness.hpp"

#include "base/format_detail.hpp"

namespace v2xauth::scheme {
namespace {

/// The last moment at which the message is fresh.
WallTime fresh_until(FreshnessWindow window, const MessageTimes& times) {
  const WallTime by_age = times.generated + window.max_age;
  if (!times.expiry) return by_age;
  return times.expiry_may_lengthen && !window.is_binding ? *times.expiry : std::min(by_age, *times.expiry);
}

}  // namespace

std::optional<Refusal> check_freshness(Packet& packet, const Policy& policy, const MessageTimes& times) {
  const WallTime generated = times.generated;
  const WallTime present = present_for(packet, policy, generated);
  const FreshnessWindow window = policy.freshness.window(times.service);
  const FreshnessWindow replay_window =
      policy.startup_freshness ? policy.replay_window(times.service) : window;

  ReplayEntry& entry = packet.replay_entry;
  entry.generated = generated;
  entry.present = present;
  entry.fresh_from = generated - replay_window.max_ahead;
  entry.fresh_until = fresh_until(replay_window, times);
  entry.lifetime = entry.fresh_until - generated;
  entry.outlives_its_service = entry.lifetime > replay_window.max_age;
  entry.is_standing = packet.record.is_standing = times.is_standing;
  if (!times.expiry) packet.record.age = present - generated;

  const WallTime until = fresh_until(window, times);
  if (present > until) {
    return Refusal{Outcome::stale,
                   format_detail("{:.3f} s old, and fresh for only {:g} s; check both clocks",
                                 in_seconds(present - generated), in_seconds(until - generated))};
  }
  if (generated > present + window.max_ahead) {
    return Refusal{Outcome::future,
                   format_detail("{:.3f} s ahead of the clock, where {:g} s is allowed; check both clocks",
                                 in_seconds(generated - present), in_seconds(window.max_ahead))};
  }
  return std::nullopt;
}

}  // namespace v2xauth::scheme

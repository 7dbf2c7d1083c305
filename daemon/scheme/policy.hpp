#pragma once

#include <map>

#include "base/judging_clock.hpp"
#include "link/services/services.hpp"
#include "scheme/record.hpp"

namespace v2xauth::scheme {

/// How far a message's generation time may lie from the present, limits included.
struct FreshnessWindow {
  Microseconds max_age;
  Microseconds max_ahead;
  /// The operator has set `max_age`, so no expiry time reaches past it.
  bool is_binding = false;

  bool operator==(const FreshnessWindow&) const = default;
};

struct FreshnessPolicy {
  /// The windows that the operator has set. Other PSIDs have those of the table of services.
  std::map<uint64_t, FreshnessWindow> by_psid;
  /// TIMESTAMP_DELTA of RFC 3971, section 10.2.
  FreshnessWindow neighbor_discovery{std::chrono::seconds(300), std::chrono::seconds(300)};

  bool operator==(const FreshnessPolicy&) const = default;

  FreshnessWindow window(link::ServiceId service) const {
    if (!service.psid) return neighbor_discovery;
    if (const auto found = by_psid.find(*service.psid); found != by_psid.end()) return found->second;
    const link::Service& standard = link::service_of(*service.psid);
    return {standard.max_age, standard.max_ahead};
  }
};

/// The outcomes under which messages are delivered, with a label, though they are not verified.
struct OptIns {
  std::map<uint64_t, Labels> by_psid;
  /// For every PSID that is not named, and for messages without one.
  Labels otherwise;

  bool operator==(const OptIns&) const = default;

  Labels of(std::optional<uint64_t> psid) const {
    const auto found = psid ? by_psid.find(*psid) : by_psid.end();
    return found != by_psid.end() ? found->second : otherwise;
  }
};

/// The operator's rules that hold for every scheme. They change only while no packet is in flight.
struct Policy {
  FreshnessPolicy freshness;
  OptIns opt_ins;
  JudgingClock clock;
  /// The most that is checked of a PSID's payloads, where that is less than all.
  std::map<uint64_t, ContentCheck> content_checks;
  /// The windows of start-up. Absent until the policy changes.
  std::optional<FreshnessPolicy> first_freshness;

  bool operator==(const Policy&) const = default;

  ContentCheck content_check(uint64_t psid) const {
    const auto found = content_checks.find(psid);
    return found != content_checks.end() ? found->second : ContentCheck::ssp;
  }

  /// The duplicate memory looks a message up by the time at which it goes stale. That time must be the same
  /// for every copy, so it comes from the windows of start-up, whatever a reload has made of them.
  FreshnessWindow replay_window(link::ServiceId service) const {
    return (first_freshness ? *first_freshness : freshness).window(service);
  }
};

}  // namespace v2xauth::scheme

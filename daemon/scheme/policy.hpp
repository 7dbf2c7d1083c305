#pragma once

#include <map>

#include "base/judging_clock.hpp"
#include "link/geography/countries.hpp"
#include "link/services/services.hpp"
#include "scheme/record.hpp"

namespace v2xauth::scheme {

/// How far a message's generation time may lie from the present, limits included.
struct FreshnessWindow {
  Microseconds max_age;
  Microseconds max_ahead;
  /// The operator has set `max_age`, so a message's expiry time cannot extend it.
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

/// The outcomes under which unverified messages are still delivered, with a label.
struct OptIns {
  std::map<uint64_t, Labels> by_psid;
  /// Applies to PSIDs that are not in `by_psid`, and to messages without a PSID.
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
  link::Site site;
  /// The PSIDs whose payload checks the operator has reduced, with the deepest check that remains.
  std::map<uint64_t, ContentCheck> content_checks;
  /// The freshness windows at start-up. Unset until the first reload.
  std::optional<FreshnessPolicy> startup_freshness;

  bool operator==(const Policy&) const = default;

  ContentCheck content_check(uint64_t psid) const {
    const auto found = content_checks.find(psid);
    return found != content_checks.end() ? found->second : ContentCheck::ssp;
  }

  /// The replay cache indexes a message by the time at which it goes stale. That time must be equal for every
  /// copy, so it is computed from the windows at start-up, even after a reload has changed them.
  FreshnessWindow replay_window(link::ServiceId service) const {
    return (startup_freshness ? *startup_freshness : freshness).window(service);
  }
};

}  // namespace v2xauth::scheme

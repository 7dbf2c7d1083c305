#include "scheme/freshness.hpp"

#include "base/format_detail.hpp"

namespace v2xauth::scheme {

FreshnessWindow default_freshness(uint64_t psid) {
  const link::Service& service = link::service_of(psid);
  return {service.max_age, service.max_ahead};
}

FreshnessWindow FreshnessPolicy::window(uint64_t psid) const {
  const auto found = windows_.find(psid);
  return found != windows_.end() ? found->second : default_freshness(psid);
}

WallTime fresh_until(const link::Service& service, FreshnessWindow window, const MessageTimes& times) {
  const WallTime by_age = times.generated + window.max_age;
  if (!times.expiry) return by_age;
  const WallTime by_expiry = std::min(*times.expiry, times.signer_valid_until);
  const bool may_lengthen = !window.is_binding && (service.is_standing() || !service.is_known);
  return may_lengthen ? by_expiry : std::min(by_age, by_expiry);
}

std::optional<Refusal> check_freshness(FreshnessWindow window, WallTime generated, WallTime until,
                                       WallTime present) {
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

#pragma once

#include <map>

#include "base/outcome.hpp"
#include "link/services/services.hpp"

namespace v2xauth::scheme {

/// How far a message's generation time may lie from the present, limits included.
struct FreshnessWindow {
  Microseconds max_age;
  Microseconds max_ahead;
  /// The operator has set `max_age`, so no expiry time reaches past it.
  bool is_binding = false;

  bool operator==(const FreshnessWindow&) const = default;
};

FreshnessWindow default_freshness(uint64_t psid);

class FreshnessPolicy {
 public:
  void set(uint64_t psid, FreshnessWindow window) { windows_.insert_or_assign(psid, window); }
  bool is_set(uint64_t psid) const { return windows_.contains(psid); }
  FreshnessWindow window(uint64_t psid) const;
  const std::map<uint64_t, FreshnessWindow>& changed_windows() const { return windows_; }
  bool operator==(const FreshnessPolicy&) const = default;

 private:
  std::map<uint64_t, FreshnessWindow> windows_;
};

struct MessageTimes {
  WallTime generated;
  std::optional<WallTime> expiry;
  WallTime signer_valid_until;
};

/// The last moment at which the message is fresh. An expiry time can always shorten its life. It lengthens
/// it, as far as the signer's end, only for a standing or unknown service without a binding age limit.
WallTime fresh_until(const link::Service& service, FreshnessWindow window, const MessageTimes& times);

std::optional<Refusal> check_freshness(FreshnessWindow window, WallTime generated, WallTime until,
                                       WallTime present);

}  // namespace v2xauth::scheme

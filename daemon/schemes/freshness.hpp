#pragma once

#include <map>

#include "base/outcome.hpp"
#include "base/time.hpp"

namespace v2xauth::schemes {

/// How far a message's generation time may lie from the present, limits included.
struct FreshnessWindow {
  Microseconds max_age;
  Microseconds max_ahead;

  bool operator==(const FreshnessWindow&) const = default;
};

/// The C2C-CC profile for ETSI services, and 30 s either way for the rest.
FreshnessWindow default_freshness(uint64_t psid);

class FreshnessPolicy {
 public:
  void set(uint64_t psid, FreshnessWindow window) { windows_.insert_or_assign(psid, window); }
  bool is_set(uint64_t psid) const { return windows_.contains(psid); }
  FreshnessWindow window(uint64_t psid) const;
  bool operator==(const FreshnessPolicy&) const = default;

 private:
  std::map<uint64_t, FreshnessWindow> windows_;
};

struct MessageTimes {
  WallTime generated;
  std::optional<WallTime> expiry;
  WallTime signer_valid_until;
};

/// The last moment at which the message is fresh. An expiry time replaces the age limit, but never
/// outlasts the signer, and can only shorten the life of a CAM or a BSM.
WallTime fresh_until(uint64_t psid, FreshnessWindow window, const MessageTimes& times);

std::optional<Refusal> check_freshness(FreshnessWindow window, WallTime generated, WallTime until,
                                       WallTime present);

}  // namespace v2xauth::schemes

#pragma once

#include "base/judging_clock.hpp"
#include "crypto/hash/hash_algorithm.hpp"
#include "scheme/freshness.hpp"
#include "scheme/record.hpp"
#include "schemes/dot2/content/check.hpp"
#include "schemes/dot2/trust/regions/region.hpp"

namespace v2xauth::scheme {

/// What is delivered, under its label, though it is not verified.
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

struct KeySizes {
  size_t least;
  size_t most;

  bool operator==(const KeySizes&) const = default;
};

/// The times are the defaults of RFC 3971.
struct SendPolicy {
  KeySizes rsa_bits{1024, 4096};
  KeySizes ec_bits{256, 521};
  std::vector<crypto::HashAlgorithm> cga_hashes = {crypto::HashAlgorithm::sha1};
  Microseconds max_skew = std::chrono::seconds(300);
  Microseconds fuzz = std::chrono::seconds(1);
  double drift = 0.01;
  bool match_nonces = false;
  bool require_router_usage = true;
  /// Stands in for a message's timestamp where certificates are checked.
  std::optional<WallTime> path_time;

  bool operator==(const SendPolicy&) const = default;
};

/// The operator's part in judging a message.
struct Policy {
  FreshnessPolicy freshness;
  OptIns opt_ins;
  dot2::Site site;
  JudgingClock clock;
  SendPolicy send;
  dot2::content::Rules content;

  /// The duplicate memory files a message by the time at which it goes stale. That must be the same for every
  /// copy, so it goes by the windows of start-up, whatever they have become.
  struct Filing {
    FreshnessPolicy freshness;
    Microseconds send_skew;
  };
  /// Absent until the policy changes.
  std::optional<Filing> filing;

  FreshnessWindow filing_window(uint64_t psid) const {
    return (filing ? filing->freshness : freshness).window(psid);
  }
  Microseconds send_filing_skew() const { return filing ? filing->send_skew : send.max_skew; }

  void change_to(Policy next) {
    next.filing = filing.value_or(Filing{freshness, send.max_skew});
    *this = std::move(next);
  }
};

}  // namespace v2xauth::scheme

#pragma once

#include <optional>
#include <vector>

#include "base/time.hpp"
#include "crypto/hash/hash_algorithm.hpp"

namespace v2xauth::send {

/// An inclusive range of key sizes, in bits.
struct KeySizes {
  size_t least;
  size_t most;

  bool operator==(const KeySizes&) const = default;
};

struct Settings {
  KeySizes rsa_bits{1024, 4096};
  KeySizes ec_bits{256, 521};
  std::vector<crypto::HashAlgorithm> cga_hashes = {crypto::HashAlgorithm::sha1};
  /// TIMESTAMP_FUZZ and TIMESTAMP_DRIFT of RFC 3971, section 10.2.
  Microseconds fuzz = std::chrono::seconds(1);
  double drift = 0.01;
  bool match_nonces = false;
  bool require_router_usage = true;
  /// If set, certificates are validated at this time instead of at the message's timestamp.
  std::optional<WallTime> path_time;

  bool operator==(const Settings&) const = default;
};

}  // namespace v2xauth::send

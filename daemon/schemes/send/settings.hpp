#pragma once

#include <optional>
#include <vector>

#include <fmt/format.h>

#include "base/limits.hpp"
#include "base/setting.hpp"
#include "base/time.hpp"
#include "crypto/rsa/signature_job.hpp"
#include "schemes/send/cga.hpp"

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

  template <class Row, class... All>
  static void for_each(const Row& row, All&... c) {
    using namespace value;
    using enum Takes;
    constexpr Count modulus_bits{8 * crypto::rsa::least_modulus_bytes, limits::rsa_bits};
    row("send.min_rsa_bits", modulus_bits, reload, c.rsa_bits.least...);
    row("send.max_rsa_bits", modulus_bits, reload, c.rsa_bits.most...);
    row("send.min_ec_bits", Count{256, 521}, reload, c.ec_bits.least...);
    row("send.max_ec_bits", Count{256, 521}, reload, c.ec_bits.most...);
    row("send.cga_hashes", Choice{cga::hash_names}, reload, c.cga_hashes...);
    row("send.fuzz_ms", Milliseconds{1, a_year_ms}, reload, c.fuzz...);
    row("send.drift", Any{}, reload, c.drift...);
    row("send.match_nonces", Any{}, reload, c.match_nonces...);
    row("send.require_router_usage", Any{}, reload, c.require_router_usage...);
    row("send.path_time", Any{}, reload, c.path_time...);
  }

  /// Says which of the settings contradict each other.
  std::vector<std::string> conflicts() const {
    std::vector<std::string> found;
    for (const auto& [kind, sizes] : {std::pair("rsa", rsa_bits), std::pair("ec", ec_bits)}) {
      if (sizes.least > sizes.most)
        found.push_back(fmt::format("send: min_{0}_bits is {1}, above the {2} of max_{0}_bits", kind,
                                    sizes.least, sizes.most));
    }
    return found;
  }
};

}  // namespace v2xauth::send

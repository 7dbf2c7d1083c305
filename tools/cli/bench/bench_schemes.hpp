#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace v2xauth::cli {

/// Measures Rapid Authentication, HMAC and DKEMA on one core, each round beside OpenSSL. Adds the figures to
/// `json`, and returns them as tables.
std::string bench_schemes(size_t rounds, nlohmann::ordered_json& json);

}  // namespace v2xauth::cli

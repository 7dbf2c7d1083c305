#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace v2xauth::cli {

/// Measures RSA verification and the search for CGA modifiers on one core, and on the first device of
/// `backend`, each round beside OpenSSL. Adds the figures to `json`, and returns them as tables.
std::string bench_send(size_t rounds, const std::string& backend, nlohmann::ordered_json& json);

}  // namespace v2xauth::cli

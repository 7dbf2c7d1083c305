#pragma once

#include <string>

#include "crypto/search/search.hpp"

namespace v2xauth::cli {

/// The devices of `backend` that pass a self-test with this puzzle. Throws Error if a named one is absent or
/// fails.
crypto::search::Searchers open_device_searchers(const std::string& backend,
                                                const crypto::search::Puzzle& puzzle);
/// Those, and `threads` on the CPU. Zero is one for each core, or none beside a named device.
crypto::search::Searchers open_searchers(const std::string& backend, size_t threads,
                                         const crypto::search::Puzzle& puzzle);

}  // namespace v2xauth::cli

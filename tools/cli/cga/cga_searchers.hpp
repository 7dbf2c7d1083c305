#pragma once

#include <string>

#include "crypto/search/search.hpp"

namespace v2xauth::cli {

/// Searchers on the devices of `backend` that pass a self-test with this puzzle. Throws Error if a named
/// device is absent or fails.
crypto::search::Searchers open_device_searchers(const std::string& backend,
                                                const crypto::search::Puzzle& puzzle);
/// The device searchers, plus `threads` on the CPU. Zero means one per core, or none with a named device.
crypto::search::Searchers open_searchers(const std::string& backend, size_t threads,
                                         const crypto::search::Puzzle& puzzle);

}  // namespace v2xauth::cli

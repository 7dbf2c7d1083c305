#pragma once

#include <string>

#include "crypto/search/search.hpp"
#include "crypto/search/searcher.hpp"
#include "tools/cli/cga/cga.hpp"

namespace v2xauth::cli {

struct FoundModifier {
  crypto::search::Modifier modifier;
  /// `tries` and `seconds` include earlier runs of the same search.
  uint64_t tries;
  double seconds;
  std::vector<std::string> searchers;
};

/// Shows progress, and saves it in a file from which a later run resumes. Throws Error if interrupted.
FoundModifier find_modifier(const crypto::search::Puzzle& puzzle, const CgaGenerateOptions& options);

/// Searchers on the devices of `backend` that pass a self-test with this puzzle. Throws Error if a named
/// device is absent or fails.
crypto::search::Searchers open_device_searchers(const std::string& backend,
                                                const crypto::search::Puzzle& puzzle);
/// The device searchers, plus `threads` on the CPU. Zero means one per core, or none with a named device.
crypto::search::Searchers open_searchers(const std::string& backend, size_t threads,
                                         const crypto::search::Puzzle& puzzle);

}  // namespace v2xauth::cli

#pragma once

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

}  // namespace v2xauth::cli

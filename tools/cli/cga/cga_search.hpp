#pragma once

#include "crypto/search/searcher.hpp"
#include "tools/cli/cga/cga.hpp"

namespace v2xauth::cli {

struct FoundModifier {
  crypto::search::Modifier modifier;
  /// These two count earlier runs of the same search too.
  uint64_t tries;
  double seconds;
  std::vector<std::string> searchers;
};

/// Shows progress, and keeps it in a file from which a later run goes on. Throws Error if it is interrupted.
FoundModifier find_modifier(const crypto::search::Puzzle& puzzle, const CgaGenerateOptions& options);

}  // namespace v2xauth::cli

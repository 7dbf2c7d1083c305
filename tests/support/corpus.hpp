#pragma once

#include <cstdlib>
#include <filesystem>

namespace v2xauth::test {

/// It need not exist.
inline std::filesystem::path corpus_file(const char* name) {
  const char* const given = std::getenv("V2XAUTH_CORPUS");
  return std::filesystem::path(given != nullptr ? given : V2XAUTH_SOURCE_DIR "/../shared/corpus") / name;
}

}  // namespace v2xauth::test

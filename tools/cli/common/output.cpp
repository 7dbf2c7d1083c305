#include "tools/cli/common/output.hpp"

#include <cstdio>

#include "base/error.hpp"

namespace v2xauth::cli {

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw_errno("cannot write to standard output");
  }
}

}  // namespace v2xauth::cli

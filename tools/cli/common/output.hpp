#pragma once

#include <string_view>

namespace v2xauth::cli {

/// Writes to standard output at once. Throws Error if it cannot, as on a full disk.
void print(std::string_view text);

}  // namespace v2xauth::cli

#pragma once

#include <string_view>

#include "base/bytes.hpp"

namespace v2xauth {

/// Stops at the first text that is not base64, and leaves the rest in `text`. There may be white space, and
/// several strings in a row, of which the last may lack its padding.
Bytes read_base64(std::string_view& text);

}  // namespace v2xauth

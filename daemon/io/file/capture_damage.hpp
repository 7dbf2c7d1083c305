#pragma once

#include <fmt/format.h>

namespace v2xauth::io {

/// Empty unless the capture kept only the start of the frame.
inline std::string capture_damage(uint64_t captured, uint64_t length) {
  if (captured >= length) return {};
  return fmt::format("the capture kept only {} of the frame's {} bytes", captured, length);
}

}  // namespace v2xauth::io

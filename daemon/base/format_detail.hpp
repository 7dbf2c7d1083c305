#pragma once

#include <fmt/format.h>

#include "base/bytes.hpp"
#include "base/detail.hpp"
#include "base/time.hpp"

/// Versions of fmt::format, to_hex and to_iso8601 that return a Detail, and so seldom allocate.
namespace v2xauth {

template <class... Arguments>
Detail format_detail(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  fmt::memory_buffer text;
  fmt::format_to(fmt::appender(text), format, std::forward<Arguments>(arguments)...);
  return std::string_view(text.data(), text.size());
}

inline Detail hex_detail(ByteView bytes) {
  fmt::memory_buffer text;
  text.resize(2 * bytes.size());
  write_hex(text.data(), bytes);
  return std::string_view(text.data(), text.size());
}

inline Detail time_detail(WallTime time) {
  std::array<char, iso8601_length> text{};
  write_iso8601(text.data(), time);
  return std::string_view(text.data(), text.size());
}

}  // namespace v2xauth

#pragma once

#include <cstddef>

namespace v2xauth {

constexpr size_t cache_line_bytes = 64;

/// Asks for memory that will be used shortly.
[[gnu::always_inline]] inline void prefetch(const void* start, size_t bytes) {
  const char* const first = static_cast<const char*>(start);
#pragma GCC unroll 16
  for (size_t offset = 0; offset < bytes; offset += cache_line_bytes) __builtin_prefetch(first + offset);
  if (bytes > 0) __builtin_prefetch(first + bytes - 1);
  asm volatile("");  // Without this, GCC drops a caller that does nothing else.
}

}  // namespace v2xauth

#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace v2xauth {

using Microseconds = std::chrono::microseconds;

/// Freshness runs on the wall clock, which can step.
using WallTime = std::chrono::sys_time<Microseconds>;
/// Deadlines run on the monotonic clock.
using SteadyTime = std::chrono::steady_clock::time_point;

inline WallTime wall_now() { return std::chrono::floor<Microseconds>(std::chrono::system_clock::now()); }
inline SteadyTime steady_now() { return std::chrono::steady_clock::now(); }

/// Clamped to the years 1970 to 9999, so that arithmetic on a time from a file cannot overflow.
WallTime from_unix(int64_t seconds, int64_t microseconds);

inline double in_seconds(std::chrono::nanoseconds duration) {
  return std::chrono::duration<double>(duration).count();
}
inline double in_seconds(Microseconds duration) { return std::chrono::duration<double>(duration).count(); }

/// The length of a time such as 2024-07-30T10:46:17.620628Z.
constexpr size_t iso8601_length = 27;
void write_iso8601(char* out, WallTime time);
std::string to_iso8601(WallTime time);

/// A date, then optionally a time of day and an offset. Without an offset the time is UTC.
std::optional<WallTime> from_iso8601(std::string_view text);

}  // namespace v2xauth

#pragma once

#include "base/reader.hpp"
#include "base/time.hpp"

namespace v2xauth::link {

/// IEEE 1609.2's Time64: microseconds since 2004-01-01 00:00:00 UTC, leap seconds included.
using ItsTime = uint64_t;

constexpr ItsTime its_second = 1'000'000;

inline ItsTime read_time32(Reader& in) { return in.u32() * its_second; }

WallTime to_wall_time(ItsTime time);
/// A time before 2004 gives 0.
ItsTime to_its_time(WallTime time);

}  // namespace v2xauth::link

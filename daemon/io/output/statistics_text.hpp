#pragma once

#include <string>

#include "base/time.hpp"
#include "v2xauth.pb.h"

namespace v2xauth::io {

/// The last second, the last minute and the total, side by side.
std::string periods_table(const v1::Statistics& statistics);
/// A line for each input, scheme, PSID, back end and output, and for trust.
std::string parts_table(const v1::Statistics& statistics, WallTime now);
/// As "1000 frames: 990 verified, 10 bad_signature".
std::string outcome_tally(const v1::Counters& counters);
/// One line on the last minute.
std::string status_line(const v1::Counters& minute);

/// In one unit, as "3 min" or "12 days".
std::string rough_duration(Microseconds duration);

}  // namespace v2xauth::io

#pragma once

#include <string>

#include "v2xauth.pb.h"

namespace v2xauth::io {

/// One line.
std::string statistics_json(const v1::Statistics& statistics);
/// A table for people.
std::string statistics_table(const v1::Statistics& statistics);
/// As "1000 frames: 990 verified, 10 bad_signature".
std::string outcome_tally(const v1::Counters& counters);

uint64_t count_of(const v1::Counters& counters, std::string_view outcome);

}  // namespace v2xauth::io

#pragma once

#include <string>

#include "v2xauth.pb.h"

namespace v2xauth::io {

/// One line.
std::string statistics_json(const v1::Statistics& statistics);

}  // namespace v2xauth::io

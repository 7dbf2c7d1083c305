#pragma once

#include <string>

#include "v2xauth.pb.h"

namespace v2xauth::io {

/// A daemon's statistics in the text format of Prometheus. The names and labels are public.
std::string metrics_text(const v1::Statistics& statistics);

}  // namespace v2xauth::io

#pragma once

#include "scheme/record.hpp"

namespace v2xauth::scheme {

struct RecordFormat {
  bool json = false;
  bool with_signed_bytes = false;
};

/// Appends one line: JSON for scripts, or columns for people.
void append_record(std::string& to, const Record& record, RecordFormat format);

}  // namespace v2xauth::scheme

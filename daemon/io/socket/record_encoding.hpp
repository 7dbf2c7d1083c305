#pragma once

#include <string>

#include "scheme/record.hpp"

/// Writes protobuf's wire format by hand, because filling and serialising a generated message took 0.5 us, a
/// tenth of all that a message may cost.
namespace v2xauth::io {

void append_number_field(std::string& to, unsigned field, uint64_t number);
/// Appends the tag and length of a field, whose content must follow.
void append_field_start(std::string& to, unsigned field, size_t length);

/// Appends the fields of a v1::Record, all but signed_bytes, which goes only to clients that ask.
void append_record_fields(std::string& to, const scheme::Record& record);

}  // namespace v2xauth::io

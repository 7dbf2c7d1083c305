#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <memory_resource>

#include "api/v2xauth.h"
#include "base/error.hpp"
#include "link/position.hpp"
#include "scheme/record.hpp"
#include "verifier/settings.hpp"

struct v2xauth_options {
  v2xauth::verifier::Settings settings{.backend = "cpu"};
};

struct v2xauth_records {
  /// Holds all that the records point to.
  std::pmr::monotonic_buffer_resource memory;
  std::vector<v2xauth_record> records;

  void add(const v2xauth::scheme::Record& record, size_t frame_index);
};

/// What every function of the C API does with its arguments and its exceptions.
namespace v2xauth::api {

/// Call it only while an exception is being handled.
v2xauth_error* current_error() noexcept;

template <class Work>
v2xauth_error* guarded(const Work& work) noexcept {
  try {
    work();
    return nullptr;
  } catch (...) {
    return current_error();
  }
}

template <class Value>
Value* required(Value* pointer, std::string_view name) {
  if (pointer == nullptr) throw Error(fmt::format("{} is NULL", name));
  return pointer;
}

/// Clears a place for a result, so that the caller can free it after an error too.
template <class Handle>
Handle*& cleared(Handle** place) {
  return *required(place, "the place for the result") = nullptr;
}

inline ByteView view_of(v2xauth_bytes bytes, std::string_view name) {
  return {bytes.size == 0 ? bytes.data : required(bytes.data, name), bytes.size};
}

/// Absent for V2XAUTH_NOW.
std::optional<WallTime> checked_time(int64_t microseconds);
scheme::ContentCheck checked_depth(std::string_view name);
link::Position checked_position(double latitude, double longitude);

/// Reads a structure from a caller that was compiled for another release. Fields that the caller lacks are
/// zero. A field that this release lacks must be zero too, since ignoring it could change an outcome.
template <class Structure>
Structure read_sized(const void* given, size_t size, size_t size_in_first_release) {
  const ByteView bytes(static_cast<const uint8_t*>(given), size);
  if (size < size_in_first_release) throw Error(fmt::format("{} is not the size of the structure", size));
  const size_t known = std::min(size, sizeof(Structure));
  if (std::ranges::any_of(bytes.subspan(known), [](uint8_t byte) { return byte != 0; }))
    throw Error("a field is set that this release of libv2xauth does not know");
  Structure structure{};
  std::memcpy(&structure, given, known);
  return structure;
}

}  // namespace v2xauth::api

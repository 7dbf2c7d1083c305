#include "api/boundary.hpp"

#include "base/text.hpp"

using namespace v2xauth;

struct v2xauth_error {
  const char* message;
};

namespace {

/// Reporting this one must take no memory.
constexpr v2xauth_error out_of_memory{"there is not enough memory"};

struct WrittenError : v2xauth_error {
  explicit WrittenError(std::string_view cause) : v2xauth_error{}, text(printable(cause)) {
    message = text.c_str();
  }
  std::string text;
};

}  // namespace

v2xauth_error* api::current_error() noexcept {
  try {
    try {
      throw;
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& error) {
      return new WrittenError(error.what());
    }
  } catch (...) {
    return const_cast<v2xauth_error*>(&out_of_memory);
  }
}

std::optional<WallTime> api::checked_time(int64_t microseconds) {
  constexpr int64_t year_10000 = 253'402'300'800'000'000;
  if (microseconds == V2XAUTH_NOW) return std::nullopt;
  if (microseconds < 0 || microseconds >= year_10000)
    throw Error(fmt::format("the time of {} microseconds is outside the years 1970 to 9999", microseconds));
  return WallTime(Microseconds(microseconds));
}

scheme::ContentCheck api::checked_depth(std::string_view name) {
  if (name != "ssp" && name != "type" && name != "off")
    throw Error("\"" + std::string(name) + "\" is not a content check: give ssp, type or off");
  return scheme::named<scheme::ContentCheck>(name).value_or(scheme::ContentCheck::none);
}

link::Position api::checked_position(double latitude, double longitude) {
  if (const auto position = link::position_in_degrees(latitude, longitude)) return *position;
  throw Error(fmt::format("{}, {} is not a latitude and a longitude in degrees", latitude, longitude));
}

const char* v2xauth_version() { return V2XAUTH_VERSION; }

const char* v2xauth_outcome_name(int32_t outcome) {
  const std::optional<Outcome> known = outcome_with(&OutcomeFacts::number, outcome);
  return known ? name_of(*known).data() : nullptr;
}

const char* v2xauth_error_message(const v2xauth_error* error) {
  return error != nullptr ? error->message : "there is no error";
}

void v2xauth_error_free(v2xauth_error* error) {
  if (error != &out_of_memory) delete static_cast<WrittenError*>(error);
}

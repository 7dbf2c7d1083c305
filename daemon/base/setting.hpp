#pragma once

#include <cstdint>
#include <span>
#include <string_view>

/// The columns of the tables of settings. A struct of settings has its table as `for_each(row, structs...)`,
/// which calls `row` with each setting's name, its allowed values, when a change takes effect, and its field
/// in each of the structs.
namespace v2xauth {

constexpr double a_year_ms = 366.0 * 24 * 3600 * 1000;
constexpr double least_expiry_ms = 0.001;
constexpr double most_expiry_ms = 60'000;

/// The values that a setting may have. config_file.cpp has a reader for each kind.
namespace value {

/// Any value that the field's type can hold.
struct Any {};
struct Count {
  int64_t least;
  int64_t most;
};
struct Milliseconds {
  double least;
  double most;
};
struct Choice {
  std::span<const std::string_view> names;
};
struct Text {
  enum Kind : uint8_t { plain, path, socket_path, metrics_address, web_address, list_series } kind;
  /// True if a bad value shows only when it is used. Config::places then keeps its line for the error.
  bool keeps_place = false;
};

}  // namespace value

/// When a change takes effect.
enum class Takes : uint8_t { reload, restart };

}  // namespace v2xauth

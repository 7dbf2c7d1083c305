#pragma once

#include <cmath>

#include "base/reader.hpp"

namespace v2xauth::link {

/// A WGS 84 position, in tenths of a microdegree.
struct Position {
  static constexpr int32_t units_per_degree = 10'000'000;

  int32_t latitude = 0;
  int32_t longitude = 0;

  bool operator==(const Position&) const = default;

  bool is_on_earth() const {
    return std::abs(int64_t{latitude}) <= 90 * int64_t{units_per_degree} &&
           std::abs(int64_t{longitude}) <= 180 * int64_t{units_per_degree};
  }
};

constexpr Position unknown_position{900'000'001, 1'800'000'001};

/// Returns nothing if a coordinate is out of range.
inline std::optional<Position> position_in_degrees(double latitude, double longitude) {
  const auto units = [](double degrees) {
    return static_cast<int32_t>(std::lround(degrees * Position::units_per_degree));
  };
  if (std::abs(latitude) <= 90 && std::abs(longitude) <= 180)
    return Position{units(latitude), units(longitude)};
  return std::nullopt;
}

/// Returns nothing if a coordinate is marked as unknown or is out of range.
inline std::optional<Position> read_position(Reader& in) {
  const Position position{static_cast<int32_t>(in.u32()), static_cast<int32_t>(in.u32())};
  return position.is_on_earth() ? std::optional(position) : std::nullopt;
}

}  // namespace v2xauth::link

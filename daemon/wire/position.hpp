#pragma once

#include "base/reader.hpp"

namespace v2xauth::wire {

/// On WGS 84, in tenths of a microdegree.
struct Position {
  static constexpr int32_t units_per_degree = 10'000'000;

  int32_t latitude = 0;
  int32_t longitude = 0;

  bool operator==(const Position&) const = default;
};

/// Absent if it is marked as unknown, or is not on the Earth.
inline std::optional<Position> read_position(Reader& in) {
  const auto latitude = static_cast<int32_t>(in.u32());
  const auto longitude = static_cast<int32_t>(in.u32());
  const auto within = [](int32_t value, int32_t degrees) {
    return value >= -degrees * Position::units_per_degree && value <= degrees * Position::units_per_degree;
  };
  if (!within(latitude, 90) || !within(longitude, 180)) return std::nullopt;
  return Position{latitude, longitude};
}

}  // namespace v2xauth::wire

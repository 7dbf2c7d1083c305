#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace v2xauth::link {

/// A country or a US state. Its outline lies 15 to 45 km outside the real border, so that a poor position, a
/// bridge or a coarse map never puts an honest sender abroad.
struct Territory {
  static constexpr int steps_per_degree = 20;

  /// The country's UN M49 code.
  uint16_t country;
  /// The FIPS code of a US state, and 0 for a whole country.
  uint8_t state;
  /// The smallest area of UN M49 that the country lies in.
  uint16_t area;
  /// The territory's names, separated by |.
  std::string_view names;
  /// A sequence of rings; a ring inside another is a hole. Each ring is its corner count, followed by the
  /// steps north and east to each corner from the previous one. The first step starts at 0°, 0°.
  std::span<const int16_t> outline;
};

/// Sorted by country and state.
extern const std::span<const Territory> territories;

}  // namespace v2xauth::link

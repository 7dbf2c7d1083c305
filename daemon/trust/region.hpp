#pragma once

#include "wire/dot2_region.hpp"

namespace v2xauth::trust {

/// What is known of where a message was generated.
struct Place {
  std::optional<wire::Position> position;
  /// It was in one of these. There are no borders here, so a position says nothing of the country.
  std::span<const uint16_t> countries;
};

/// In order of weight, so that the least of several answers is their sum.
enum class Whereabouts : uint8_t { outside, unknown, inside };

/// A boundary counts as inside.
Whereabouts locate(const Place& place, const wire::Region& region);

/// Whether some part of `inner` is found to lie outside `outer`. Countries cannot be compared with shapes,
/// and a narrow gap in a shape can be missed. So a message must lie in every region of its chain too.
bool reaches_outside(const wire::Region& inner, const wire::Region& outer);

}  // namespace v2xauth::trust

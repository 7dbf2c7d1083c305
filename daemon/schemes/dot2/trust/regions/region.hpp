#pragma once

#include "scheme/record.hpp"
#include "schemes/dot2/trust/regions/atlas.hpp"
#include "schemes/dot2/wire/region.hpp"

namespace v2xauth::dot2 {

/// The receiver's location, which is used for messages that do not say where they were generated.
struct Site {
  std::optional<link::Position> position;
  /// A site near a border can list several countries.
  std::vector<NamedRegion> countries;

  bool operator==(const Site&) const = default;
};

/// What is known of where a message was generated.
struct Place {
  std::optional<link::Position> signed_position;
  const Site& site;
  Atlas& atlas;
};

using scheme::Containment;

/// A boundary counts as inside.
Containment locate(const Place& place, const wire::Region& region);

/// Whether some part of `inner` is found to lie outside `outer`. Countries cannot be compared with shapes,
/// and a narrow gap in a shape can be missed. So a message must lie in every region of its chain too.
bool reaches_outside(const wire::Region& inner, const wire::Region& outer);

}  // namespace v2xauth::dot2

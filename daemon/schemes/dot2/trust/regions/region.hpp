#pragma once

#include "link/geography/atlas.hpp"
#include "scheme/record.hpp"
#include "schemes/dot2/wire/region.hpp"

namespace v2xauth::dot2 {

/// What is known of where a message was generated.
struct Place {
  std::optional<link::Position> signed_position;
  const link::Site& site;
  link::Atlas& atlas;
};

using scheme::Containment;

/// A boundary counts as inside.
Containment locate(const Place& place, const wire::Region& region);

/// Whether some part of `inner` is found to lie outside `outer`. Countries cannot be compared with shapes,
/// and a narrow gap in a shape can be missed. So a message must lie in every region of its chain too.
bool reaches_outside(const wire::Region& inner, const wire::Region& outer);

}  // namespace v2xauth::dot2

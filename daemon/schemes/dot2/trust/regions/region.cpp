#include "schemes/dot2/trust/regions/region.hpp"

#include "schemes/dot2/trust/regions/shape.hpp"

namespace v2xauth::dot2 {
namespace {

using wire::Country;
using wire::Province;
using wire::Region;

template <class Visit>
void for_each_name(const Region& region, const Visit& visit) {
  for (const Country& country : region.countries) {
    if (country.is_whole) {
      visit(link::NamedRegion{country.code});
      continue;
    }
    country.for_each_province([&](const Province& province) {
      if (!province.subregions) return visit(link::NamedRegion{country.code, province.code});
      for (const uint16_t subregion : *province.subregions)
        visit(link::NamedRegion{country.code, province.code, subregion});
    });
  }
}

/// The sender is in one of `candidates`. A candidate that `region` covers only in part gives `unknown`.
Containment locate_among(std::span<const link::NamedRegion> candidates, const Region& region) {
  Containment best = Containment::outside;
  for_each_name(region, [&](const link::NamedRegion& listed) {
    for (const link::NamedRegion& candidate : candidates) {
      if (best == Containment::inside) return;
      if (listed.covers(candidate)) {
        best = Containment::inside;
      } else if (candidate.covers(listed)) {
        best = Containment::unknown;
      }
    }
  });
  return best;
}

/// Uses the first that gives an answer: the signed position, the site's countries, the site's position.
Containment locate_by_name(const Place& place, const Region& region) {
  Containment found = Containment::unknown;
  if (place.signed_position) found = locate_among(place.atlas.regions_at(*place.signed_position), region);
  if (found == Containment::unknown && !place.site.countries.empty())
    found = locate_among(place.site.countries, region);
  if (found == Containment::unknown && place.site.position)
    found = locate_among(place.atlas.regions_at(*place.site.position), region);
  return found;
}

}  // namespace

Containment locate(const Place& place, const Region& region) {
  if (region.kind == Region::Kind::countries) return locate_by_name(place, region);
  const std::optional<link::Position> position =
      place.signed_position ? place.signed_position : place.site.position;
  if (!position) return Containment::unknown;
  return Shape(region).contains(*position) ? Containment::inside : Containment::outside;
}

bool reaches_outside(const Region& inner, const Region& outer) {
  const bool is_named = inner.kind == Region::Kind::countries;
  if (is_named != (outer.kind == Region::Kind::countries) || same_bytes(inner.encoding, outer.encoding))
    return false;
  if (!is_named) return Shape(inner).reaches_outside(Shape(outer));

  std::vector<link::NamedRegion> allowed;
  for_each_name(outer, [&](const link::NamedRegion& name) { allowed.push_back(name); });
  const auto is_allowed = [&](const link::NamedRegion& name) {
    return std::ranges::any_of(allowed, [&](const link::NamedRegion& other) { return other.covers(name); });
  };
  bool reaches = false;
  for_each_name(inner, [&](const link::NamedRegion& name) {
    if (reaches || is_allowed(name)) return;
    const std::vector<uint16_t> countries = link::countries_in(name.country);
    reaches = countries.empty() ||
              !std::ranges::all_of(countries, [&](uint16_t country) { return is_allowed({country}); });
  });
  return reaches;
}

}  // namespace v2xauth::dot2

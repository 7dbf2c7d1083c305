#include "trust/region.hpp"

#include "trust/shape.hpp"

namespace v2xauth::trust {
namespace {

using wire::Country;
using wire::Province;
using wire::Region;

/// ETSI TS 103 097 gives this code to the 27 members that the European Union had in 2020.
constexpr uint16_t european_union = 65535;
constexpr auto members =
    std::to_array<uint16_t>({40,  56,  100, 191, 196, 203, 208, 233, 246, 250, 276, 300, 348, 372,
                             380, 428, 440, 442, 470, 528, 616, 620, 642, 703, 705, 724, 752});

bool stands_for(uint16_t listed, uint16_t country) {
  return listed == country ||
         (listed == european_union && std::find(members.begin(), members.end(), country) != members.end());
}

/// A place on the list: a country, a province of it, or a subregion of that.
struct Named {
  uint16_t country = 0;
  std::optional<uint8_t> province;
  std::optional<uint16_t> subregion;

  bool covers(const Named& inner) const {
    return stands_for(country, inner.country) && (!province || province == inner.province) &&
           (!subregion || subregion == inner.subregion);
  }
};

std::vector<Named> names_in(const Region& region) {
  std::vector<Named> names;
  for (const Country& country : region.countries) {
    if (country.code == european_union) {
      for (const uint16_t member : members) names.push_back({member});
    } else if (country.is_whole) {
      names.push_back({country.code});
    }
    country.for_each_province([&](const Province& province) {
      if (!province.subregions) {
        names.push_back({country.code, province.code});
        return;
      }
      for (const uint16_t subregion : *province.subregions)
        names.push_back({country.code, province.code, subregion});
    });
  }
  return names;
}

Whereabouts locate_among_countries(std::span<const uint16_t> candidates, const Region& region) {
  Whereabouts best = candidates.empty() ? Whereabouts::unknown : Whereabouts::outside;
  for (const uint16_t candidate : candidates) {
    for (const Country& listed : region.countries) {
      if (!stands_for(listed.code, candidate)) continue;
      best = std::max(best, listed.is_whole ? Whereabouts::inside : Whereabouts::unknown);
    }
  }
  return best;
}

}  // namespace

Whereabouts locate(const Place& place, const Region& region) {
  if (region.kind == Region::Kind::countries) return locate_among_countries(place.countries, region);
  if (!place.position) return Whereabouts::unknown;
  return Shape(region).contains(*place.position) ? Whereabouts::inside : Whereabouts::outside;
}

bool reaches_outside(const Region& inner, const Region& outer) {
  const bool is_named = inner.kind == Region::Kind::countries;
  if (is_named != (outer.kind == Region::Kind::countries) || same_bytes(inner.encoding, outer.encoding))
    return false;
  if (!is_named) return Shape(inner).reaches_outside(Shape(outer));

  const std::vector<Named> allowed = names_in(outer);
  for (const Named& name : names_in(inner)) {
    if (std::none_of(allowed.begin(), allowed.end(), [&](const Named& other) { return other.covers(name); }))
      return true;
  }
  return false;
}

}  // namespace v2xauth::trust

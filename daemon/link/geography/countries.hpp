#pragma once

#include <optional>
#include <string_view>
#include <vector>
#include "link/position.hpp"

/// Regions by number, as certificates name them (IdentifiedRegion).
namespace v2xauth::link {

/// A country, a state or province of it, or a subregion of that. In place of a country there can be an area
/// of UN M49, such as Europe, or ETSI's code for the European Union.
struct NamedRegion {
  uint16_t country = 0;
  std::optional<uint8_t> province;
  std::optional<uint16_t> subregion;

  bool operator==(const NamedRegion&) const = default;

  /// An area covers its countries. To compare two areas, call this for each of countries_in().
  bool covers(const NamedRegion& inner) const;
};

/// The receiver's location, which is used for messages that do not say where they were generated.
struct Site {
  std::optional<Position> position;
  /// A site near a border can list several countries.
  std::vector<NamedRegion> countries;

  bool operator==(const Site&) const = default;
};

/// Returns the countries in a UN M49 area or the EU, and none for any other code.
std::vector<uint16_t> countries_in(uint16_t area);

/// Parses the English name or ISO 3166 code of a country or US state, in any letter case, or numbers such as
/// "276", "840/56" and "840/56/21". For other text, throws an Error that lists the accepted forms.
NamedRegion region_named(std::string_view text);

}  // namespace v2xauth::link

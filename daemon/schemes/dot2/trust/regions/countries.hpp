#pragma once

#include <optional>
#include <string_view>
#include <vector>

/// The regions that IEEE 1609.2 identifies by number.
namespace v2xauth::dot2 {

/// A country, a state or province of it, or a subregion of that. In place of a country there can be an area
/// of UN M49, such as Europe, or ETSI's code for the European Union.
struct NamedRegion {
  uint16_t country = 0;
  std::optional<uint8_t> province;
  std::optional<uint16_t> subregion;

  bool operator==(const NamedRegion&) const = default;

  /// An area covers its countries. To compare two areas, ask for each of countries_in().
  bool covers(const NamedRegion& inner) const;
};

/// Empty unless the code is that of an area.
std::vector<uint16_t> countries_in(uint16_t area);

/// Reads an English name or ISO 3166 code of a country or a US state, in any letter case, or numbers as in
/// "276", "840/56" and "840/56/21". Throws an Error that says what would do.
NamedRegion region_named(std::string_view text);

}  // namespace v2xauth::dot2

#include "link/geography/countries.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "link/geography/border_table.hpp"

namespace v2xauth::link {
namespace {

/// ETSI TS 103 097, clause 6, gives this code to the 27 members that the European Union had in 2020.
constexpr uint16_t european_union = 65535;
constexpr auto members =
    std::to_array<uint16_t>({40,  56,  100, 191, 196, 203, 208, 233, 246, 250, 276, 300, 348, 372,
                             380, 428, 440, 442, 470, 528, 616, 620, 642, 703, 705, 724, 752});

/// The larger areas of UN M49, by the smallest ones that they are made of.
struct LargerArea {
  uint16_t code;
  std::array<uint16_t, 5> parts;
};
constexpr uint16_t world = 1;
constexpr auto larger_areas = std::to_array<LargerArea>({
    {2, {15, 14, 17, 18, 11}},      // Africa.
    {202, {14, 17, 18, 11}},        // Sub-Saharan Africa.
    {19, {21, 29, 13, 5}},          // The Americas.
    {3, {21, 29, 13}},              // North America.
    {419, {29, 13, 5}},             // Latin America and the Caribbean.
    {142, {143, 30, 35, 34, 145}},  // Asia.
    {150, {151, 154, 39, 155}},     // Europe.
    {9, {53, 54, 57, 61}},          // Oceania.
});

bool is_in_area(uint16_t country, uint16_t area) {
  if (area == european_union) return std::ranges::count(members, country) > 0;
  const auto found = std::ranges::lower_bound(territories, country, {}, &Territory::country);
  if (found == territories.end() || found->country != country) return false;
  const auto* const larger = std::ranges::find(larger_areas, area, &LargerArea::code);
  return area == world || area == found->area ||
         (larger != larger_areas.end() && std::ranges::count(larger->parts, found->area) > 0);
}

std::string in_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

std::map<std::string, NamedRegion> regions_by_name() {
  std::map<std::string, NamedRegion> regions = {
      {"uk", {826}}, {"great britain", {826}}, {"the netherlands", {528}}, {"türkiye", {792}}};
  // Countries come first, so that the state of Georgia is US-GA.
  for (const bool is_state : {false, true}) {
    for (const Territory& territory : territories) {
      if (is_state != (territory.state != 0)) continue;
      for (const std::string_view name : split(territory.names, '|')) {
        regions.try_emplace(
            in_lower_case(name),
            NamedRegion{territory.country, is_state ? std::optional(territory.state) : std::nullopt});
      }
    }
  }
  return regions;
}

std::optional<NamedRegion> region_numbered(std::string_view text) {
  constexpr std::array<unsigned, 3> most = {999, UINT8_MAX, UINT16_MAX};
  const std::vector<std::string_view> parts = split(text, '/');
  if (parts.size() > most.size()) return std::nullopt;
  std::array<unsigned, 3> numbers{};
  for (size_t i = 0; i < parts.size(); ++i) {
    const auto [end, error] = std::from_chars(parts[i].begin(), parts[i].end(), numbers.at(i));
    if (error != std::errc() || end != parts[i].end() || numbers.at(i) > most.at(i)) return std::nullopt;
  }
  NamedRegion region{static_cast<uint16_t>(numbers[0])};
  if (parts.size() > 1) region.province = static_cast<uint8_t>(numbers[1]);
  if (parts.size() > 2) region.subregion = static_cast<uint16_t>(numbers[2]);
  return region.country != 0 ? std::optional(region) : std::nullopt;
}

}  // namespace

bool NamedRegion::covers(const NamedRegion& inner) const {
  if (country != inner.country) return !province && is_in_area(inner.country, country);
  return (!province || province == inner.province) && (!subregion || subregion == inner.subregion);
}

std::vector<uint16_t> countries_in(uint16_t area) {
  std::vector<uint16_t> countries;
  for (const Territory& territory : territories) {
    if (territory.state == 0 && is_in_area(territory.country, area)) countries.push_back(territory.country);
  }
  return countries;
}

NamedRegion region_named(std::string_view text) {
  if (const std::optional<NamedRegion> region = region_numbered(text)) return *region;
  const std::map<std::string, NamedRegion> regions = regions_by_name();
  if (const auto found = regions.find(in_lower_case(trimmed(text))); found != regions.end())
    return found->second;

  constexpr size_t longest_code = 5;
  std::vector<std::string_view> names;
  for (const auto& [name, region] : regions) {
    if (name.size() > longest_code) names.emplace_back(name);
  }
  const std::optional<std::string_view> meant = nearest_name(text, names);
  throw Error(
      fmt::format("\"{}\" is not a country: give an English name, an ISO 3166 code or a UN M49 number, such "
                  "as Germany, DE "
                  "or 276{}",
                  text, meant ? fmt::format("; did you mean \"{}\"?", *meant) : ""));
}

}  // namespace v2xauth::link

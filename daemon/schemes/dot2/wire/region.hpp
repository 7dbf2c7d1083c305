#pragma once

#include "link/position.hpp"
#include "schemes/dot2/wire/coer.hpp"

/// The GeographicRegion of IEEE 1609.2. Every view points into the bytes that were read.
namespace v2xauth::dot2::wire {

link::Position read_corner(Reader& in);

struct Rectangle {
  link::Position north_west;
  link::Position south_east;
};
Rectangle read_rectangle(Reader& in);

inline uint16_t read_subregion(Reader& in) { return in.u16(); }

/// A state or province, which is whole if no subregions were given.
struct Province {
  uint8_t code = 0;
  std::optional<coer::List<read_subregion>> subregions;
};
Province read_whole_province(Reader& in);
Province read_divided_province(Reader& in);

/// IdentifiedRegion: a country by its UN M49 code, or parts of one.
struct Country {
  uint16_t code = 0;
  bool is_whole = true;
  // At most one of these is filled.
  coer::List<read_whole_province> whole_provinces;
  coer::List<read_divided_province> divided_provinces;

  template <class Visit>
  void for_each_province(const Visit& visit) const {
    for (const Province& province : whole_provinces) visit(province);
    for (const Province& province : divided_provinces) visit(province);
  }
};
Country read_country(Reader& in);

struct Region {
  enum class Kind : uint8_t { circle, rectangles, polygon, countries };

  Kind kind = Kind::circle;
  ByteView encoding;
  // Only the fields of its kind are filled.
  link::Position centre;
  uint16_t radius_metres = 0;
  coer::List<read_rectangle> rectangles;
  coer::List<read_corner> polygon;
  coer::List<read_country> countries;
};

Region read_region(Reader& in);

}  // namespace v2xauth::dot2::wire

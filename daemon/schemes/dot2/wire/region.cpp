#include "schemes/dot2/wire/region.hpp"

#include "base/limits.hpp"

namespace v2xauth::dot2::wire {

link::Position read_corner(Reader& in) {
  const std::optional<link::Position> position = link::read_position(in);
  if (!position) in.malformed("a point of the region is not on the Earth");
  return position.value_or(link::Position{});
}

Rectangle read_rectangle(Reader& in) { return {read_corner(in), read_corner(in)}; }

Province read_whole_province(Reader& in) { return {.code = in.u8()}; }

Province read_divided_province(Reader& in) { return {in.u8(), coer::List<read_subregion>::read(in)}; }

Country read_country(Reader& in) {
  enum Kind { whole, with_regions, with_subregions };
  const unsigned kind = coer::read_choice(in);
  if (kind > with_subregions) in.unsupported("unknown kind of region");
  Country country{.code = in.u16(), .is_whole = kind == whole};
  if (kind == with_regions) country.whole_provinces = coer::List<read_whole_province>::read(in);
  if (kind == with_subregions) country.divided_provinces = coer::List<read_divided_province>::read(in);
  return country;
}

Region read_region(Reader& in) {
  using Kind = Region::Kind;
  const ByteView start = in.rest();
  Region region{.kind = static_cast<Kind>(coer::read_choice(in))};
  if (region.kind == Kind::rectangles || region.kind == Kind::polygon) {
    Reader ahead(in.rest());
    const uint64_t count = coer::read_unsigned(ahead);
    if (count > limits::region_parts) in.unsupported("the region has more than 64 rectangles or corners");
    if (ahead.ok() && region.kind == Kind::polygon && count < 3)
      in.malformed("a polygon needs three corners");
  }
  switch (region.kind) {
    case Kind::circle:
      region.centre = read_corner(in);
      region.radius_metres = in.u16();
      break;
    case Kind::rectangles: region.rectangles = coer::List<read_rectangle>::read(in); break;
    case Kind::polygon: region.polygon = coer::List<read_corner>::read(in); break;
    case Kind::countries: region.countries = coer::List<read_country>::read(in); break;
    default: in.unsupported("unknown kind of region");
  }
  region.encoding = in.since(start);
  return region;
}

}  // namespace v2xauth::dot2::wire

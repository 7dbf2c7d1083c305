#include "schemes/dot2/wire/region.hpp"

#include <endian.h>

#include <cstring>

#include "base/limits.hpp"

namespace v2xauth::dot2::wire {

namespace {

constexpr const char* off_the_earth = "a point of the region is not on the Earth";

/// Reads a count and that many times `corners_each` corners. A certificate is parsed several times, and a
/// flood can fill each frame with hundreds of corners, so they are checked in one tight loop.
ByteView read_corners(Reader& in, size_t corners_each) {
  constexpr size_t corner_bytes = 8;
  const ByteView corners = in.take(std::min<uint64_t>(coer::read_unsigned(in), limits::region_parts) *
                                   corners_each * corner_bytes);
  bool is_on_earth = true;
  for (size_t start = 0; start < corners.size(); start += corner_bytes) {
    std::array<uint32_t, 2> words{};
    std::memcpy(words.data(), &corners[start], corner_bytes);
    is_on_earth &=
        link::Position{static_cast<int32_t>(be32toh(words[0])), static_cast<int32_t>(be32toh(words[1]))}
            .is_on_earth();
  }
  if (!is_on_earth) in.malformed(off_the_earth);
  return in.ok() ? corners : ByteView();
}

}  // namespace

link::Position read_corner(Reader& in) {
  const std::optional<link::Position> position = link::read_position(in);
  if (!position) in.malformed(off_the_earth);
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
    case Kind::rectangles:
      region.rectangles = coer::List<read_rectangle>::of_checked(read_corners(in, 2));
      break;
    case Kind::polygon: region.polygon = coer::List<read_corner>::of_checked(read_corners(in, 1)); break;
    case Kind::countries: region.countries = coer::List<read_country>::read(in); break;
    default: in.unsupported("unknown kind of region");
  }
  region.encoding = in.since(start);
  return region;
}

}  // namespace v2xauth::dot2::wire

#pragma once

#include "schemes/dot2/wire/region.hpp"
#include "tools/traffic/writer.hpp"

/// The functions in this file write an encoded GeographicRegion.
namespace v2xauth::traffic {

inline Writer start_region(dot2::wire::Region::Kind kind) {
  return Writer().choice(static_cast<unsigned>(kind));
}

inline Bytes circle(link::Position centre, uint16_t radius_metres) {
  Writer out = start_region(dot2::wire::Region::Kind::circle);
  return write_position(out, centre).u16(radius_metres).bytes();
}

inline Bytes rectangles(const std::vector<dot2::wire::Rectangle>& parts) {
  Writer out = start_region(dot2::wire::Region::Kind::rectangles).integer(parts.size());
  for (const dot2::wire::Rectangle& part : parts)
    write_position(write_position(out, part.north_west), part.south_east);
  return out.bytes();
}

inline Bytes polygon(const std::vector<link::Position>& corners) {
  Writer out = start_region(dot2::wire::Region::Kind::polygon).integer(corners.size());
  for (const link::Position corner : corners) write_position(out, corner);
  return out.bytes();
}

inline Bytes countries(const std::vector<uint16_t>& codes) {
  constexpr unsigned whole_country = 0;
  Writer out = start_region(dot2::wire::Region::Kind::countries).integer(codes.size());
  for (const uint16_t code : codes) out.choice(whole_country).u16(code);
  return out.bytes();
}

}  // namespace v2xauth::traffic

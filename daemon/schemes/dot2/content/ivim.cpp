#include "schemes/dot2/content/message_walk.hpp"

// The IVIM of ETSI TS 103 301, whose body is that of ISO/TS 19321. A container has no length in front, so
// reaching the next one means walking over all of it.
namespace v2xauth::dot2::content {
namespace {

constexpr unsigned provider = 10 + 14;
constexpr unsigned zone_id = 5;
constexpr unsigned lane_position = 4;
constexpr unsigned distance = 14 + 3;

void skip_zone_ids(MessageWalk& in) {
  in.extensible_list(1, 8, [&] { in.skip_extensible_integer(zone_id); });
}

void skip_lanes(MessageWalk& in) {
  in.extensible_list(1, 8, [&] { in.skip(lane_position); });
}

void skip_polygonal_line(MessageWalk& in) {
  constexpr std::array<unsigned, 4> point_widths = {18 + 18, width::delta_reference_position,
                                                    width::latitude_and_longitude,
                                                    width::latitude_and_longitude + width::altitude};
  const unsigned kind = in.extensible_index(point_widths.size());
  if (kind >= point_widths.size()) return in.skip_octets();
  in.extensible_list(1, kind < 2 ? 32 : 8, [&] { in.skip(point_widths.at(kind)); });
}

void skip_zone(MessageWalk& in) {
  enum Kind { segment, area, computed_segment, kinds };
  const unsigned kind = in.extensible_index(kinds);
  if (kind == segment) {
    link::UperReader::Presence present = in.presence(1);
    skip_polygonal_line(in);
    in.skip_optional(present, {10});  // laneWidth.
  } else if (kind == area) {
    skip_polygonal_line(in);
  } else if (kind == computed_segment) {
    link::UperReader::Presence present = in.presence(2);
    in.skip_extensible_integer(zone_id);
    in.skip(lane_position + 10);
    in.skip_optional(present, {16, width::delta_reference_position});
  } else {
    in.skip_octets();
  }
}

void skip_geographic_location(MessageWalk& in) {
  const bool extended = in.flag();
  link::UperReader::Presence present = in.presence(3);
  in.skip(width::reference_position);
  in.skip_optional(present, {width::timestamp, width::heading, width::speed});
  in.extensible_list(1, 16, [&] {
    const bool part_is_extended = in.flag();
    link::UperReader::Presence part = in.presence(4);
    in.skip_extensible_integer(zone_id);
    in.skip_optional(part, {lane_position, 8, 12});  // With the zone's extension and heading.
    if (part.next()) skip_zone(in);
    if (part_is_extended) in.skip_extensions();
  });
  if (extended) in.skip_extensions();
}

void skip_fixed_characteristic(MessageWalk& in) {
  enum Kind { eu_category = 1, load_type = 5, usage, kinds };
  constexpr std::array<unsigned, 6> category_widths = {3, 2, 2, 2, 0, 0};
  const unsigned kind = in.extensible_index(kinds);
  if (kind >= kinds) return in.skip_octets();
  if (kind == eu_category) return in.skip(category_widths.at(in.index(category_widths.size())));
  if (kind != load_type) return in.skip(kind == usage ? 4 : 8);
  in.skip_extensible_integer(4);
  in.skip(5 + 4);  // Dangerous goods, and special transport.
}

void skip_characteristic_range(MessageWalk& in) {
  // Axles, dimensions, weights, axle weights, seats, exhaust, diesel exhaust and sound.
  constexpr std::array<unsigned, 8> limit_widths = {3, 24, 48, 80, 16, 64, 32, 16};
  in.skip(2);  // comparisonOperator.
  const unsigned kind = in.extensible_index(limit_widths.size());
  kind < limit_widths.size() ? in.skip(limit_widths.at(kind)) : in.skip_octets();
}

/// Skips the characteristics of a tractor, a trailer or the whole train.
void skip_unit_characteristics(MessageWalk& in) {
  link::UperReader::Presence present = in.presence(3);
  if (present.next()) in.extensible_list(1, 4, [&] { skip_fixed_characteristic(in); });
  if (present.next()) in.extensible_list(1, 4, [&] { skip_fixed_characteristic(in); });
  if (present.next()) in.extensible_list(1, 4, [&] { skip_characteristic_range(in); });
}

void skip_vehicle_characteristics(MessageWalk& in) {
  link::UperReader::Presence present = in.presence(3);
  if (present.next()) skip_unit_characteristics(in);
  if (present.next()) in.list(1, 3, [&] { skip_unit_characteristics(in); });
  if (present.next()) skip_unit_characteristics(in);
}

void skip_period(MessageWalk& in) {
  link::UperReader::Presence present = in.presence(6);
  if (present.next()) {  // The first and the last year.
    in.skip_extensible_integer(7);
    in.skip_extensible_integer(7);
  }
  in.skip_optional(present, {2 * 9, 4, 2 * 11, 8, 11});  // Dates, kinds of day, hours, weekdays and duration.
}

/// Returns the category of an ISO 14823 sign, or an empty string for a category of a later edition.
std::string_view read_pictogram(MessageWalk& in, bool has_country) {
  enum Category { traffic_sign, public_facility, ambient_or_road, supplementary_panel };
  constexpr auto names =
      std::to_array<std::string_view>({"dangerWarning", "regulatory", "informative", "publicFacilities",
                                       "ambientCondition", "roadCondition"});
  const auto name_among = [&](unsigned first, unsigned count) {
    const unsigned index = in.extensible_index(count);
    return index < count ? names.at(first + index) : std::string_view();
  };
  in.skip(has_country ? 16 : 0);
  std::string_view name;
  switch (const unsigned category = in.extensible_index(3)) {
    case traffic_sign: name = name_among(0, 3); break;
    case public_facility: name = name_among(3, 1); break;
    case ambient_or_road: name = name_among(4, 2); break;
    default:
      in.skip_octets();
      if (category == supplementary_panel) name = "supplementaryPanel";
  }
  in.skip(4 + 7);  // Nature and serial number.
  return name;
}

void skip_destination_place(MessageWalk& in) {
  link::UperReader::Presence present = in.presence(4);
  in.skip_extensible_integer(4);
  if (present.next()) {
    if (in.flag()) in.fail("a destination's sign has attributes, which it may not");
    read_pictogram(in, in.flag());
  }
  if (present.next()) in.skip_octets();
  in.skip_optional(present, {10});
  if (present.next()) in.skip_octets();
}

void skip_destination_road(MessageWalk& in) {
  link::UperReader::Presence present = in.presence(2);
  in.skip_extensible_integer(4);
  in.skip_optional(present, {10});
  if (present.next()) in.skip_octets();
}

void skip_destinations(MessageWalk& in) {
  link::UperReader::Presence directions = in.presence(3);
  in.skip_optional(directions, {7, 7, 7});
  in.extensible_list(1, 8, [&] {
    link::UperReader::Presence present = in.presence(7);
    in.skip(3);  // arrowDirection.
    if (present.next()) in.extensible_list(1, 4, [&] { skip_destination_place(in); });
    if (present.next()) in.extensible_list(1, 4, [&] { skip_destination_road(in); });
    in.skip_optional(present, {10, 10});  // The numbers of the road and the street.
    if (present.next()) in.skip_octets();
    in.skip_optional(present, {distance, distance});
  });
}

void skip_sign_attribute(MessageWalk& in) {
  enum Kind { period, exempted_period, flow, dimensions, speed_limits, incline, gap, destinations, kinds };
  const unsigned kind = in.index(kinds);
  if (kind == period || kind == exempted_period) return skip_period(in);
  if (kind == destinations) return skip_destinations(in);
  if (kind == dimensions) {
    link::UperReader::Presence present = in.presence(4);
    return in.skip_optional(present, {distance, distance, distance, 14 + 2});
  }
  if (kind == speed_limits) {
    link::UperReader::Presence present = in.presence(2);
    in.skip_optional(present, {8, 8});
    return in.skip(1);  // The unit.
  }
  in.skip(kind == flow ? 3 : kind == incline ? 5 : distance);
}

void walk_road_sign(MessageWalk& in) {
  enum Catalogue { vienna_convention, iso_14823, itis, any_catalogue, catalogues };
  const auto skip_attributes = [&] { in.extensible_list(1, 8, [&] { skip_sign_attribute(in); }); };
  if (in.flag()) in.skip_extensible_integer(2);  // layoutComponentId.
  const unsigned catalogue = in.extensible_index(catalogues);
  if (catalogue == vienna_convention) {
    in.claim("viennaConvention");
    link::UperReader::Presence present = in.presence(3);
    in.skip(3 + 6 + 3);  // Class, code and option.
    if (present.next()) in.extensible_list(1, 8, [&] { skip_period(in); });
    in.skip_optional(present, {16, 4});  // Value and unit.
  } else if (catalogue == iso_14823) {
    const bool has_attributes = in.flag();
    const std::string_view category = read_pictogram(in, in.flag());
    category.empty() ? in.unknown_addition() : in.claim(category);
    if (has_attributes) skip_attributes();
  } else if (catalogue == itis) {
    in.claim("itisCodes");
    in.skip(16);
  } else if (catalogue == any_catalogue) {
    in.claim("anyCatalogue");
    link::UperReader::Presence present = in.presence(3);
    in.skip(provider + 8 + 16);          // With the version and the code.
    in.skip_optional(present, {16, 4});  // Value and unit.
    if (present.next()) skip_attributes();
  } else {
    in.unknown_addition();
  }
}

void skip_texts(MessageWalk& in) {
  in.changed_after_version_1();
  in.extensible_list(1, 4, [&] {
    if (in.flag()) in.skip_extensible_integer(2);  // layoutComponentId.
    in.skip(10);                                   // The language.
    in.skip_octets();
  });
}

/// Skips a VarLengthNumber: nested choices, each between 7 more bits and a longer form.
void skip_regulatory_region(MessageWalk& in) {
  for (unsigned digits = 1; digits <= 3; ++digits) {
    if (!in.flag()) return in.skip(7 * digits);
  }
  in.changed_after_version_1();
  in.skip_extensible_integer(28);
}

/// Skips the fields from the direction to the applicable lanes, which general and text parts share.
void skip_audience(MessageWalk& in, link::UperReader::Presence& present) {
  in.skip_optional(present, {2});  // The direction.
  if (present.next()) skip_zone_ids(in);
  in.skip_optional(present, {8});  // minimumAwarenessTime.
  if (present.next()) skip_lanes(in);
}

void skip_layout_ids(MessageWalk& in, link::UperReader::Presence& present) {
  if (present.next()) in.skip_extensible_integer(2);
  if (present.next()) in.skip_extensible_integer(6);
}

void walk_general_part(MessageWalk& in) {
  const bool extended = in.flag();
  link::UperReader::Presence present = in.presence(14);
  if (present.next()) skip_zone_ids(in);
  if (present.next()) skip_regulatory_region(in);
  if (present.next()) skip_zone_ids(in);
  skip_audience(in, present);
  in.skip(3);                      // iviType.
  in.skip_optional(present, {2});  // iviPurpose.
  if (present.next()) {
    in.claim("laneStatus");
    in.skip_extensible_integer(3);
  }
  if (present.next()) in.extensible_list(1, 8, [&] { skip_vehicle_characteristics(in); });
  in.skip_optional(present, {2});  // driverCharacteristics.
  skip_layout_ids(in, present);
  in.extensible_list(1, 4, [&] { walk_road_sign(in); });
  if (present.next()) skip_texts(in);
  if (extended) in.skip_extensions();
}

void skip_lane_information(MessageWalk& in) {
  const bool extended = in.flag();
  link::UperReader::Presence present = in.presence(3);
  in.skip(lane_position + 2);
  if (present.next()) skip_period(in);
  in.skip(5);  // laneType.
  if (present.next()) skip_vehicle_characteristics(in);
  in.skip_extensible_integer(3);    // laneStatus.
  in.skip_optional(present, {10});  // laneWidth.
  if (extended) in.skip_extensions();
}

void skip_road_configuration_part(MessageWalk& in) {
  const bool extended = in.flag();
  skip_zone_ids(in);
  in.skip(2);  // roadType.
  in.extensible_list(1, 16, [&] { skip_lane_information(in); });
  if (extended) in.skip_extensions();
}

void skip_text_part(MessageWalk& in) {
  const bool extended = in.flag();
  link::UperReader::Presence present = in.presence(8);
  if (present.next()) skip_zone_ids(in);
  skip_zone_ids(in);
  skip_audience(in, present);
  skip_layout_ids(in, present);
  if (present.next()) skip_texts(in);
  in.skip_octets();
  if (extended) in.skip_extensions();
}

void skip_layout(MessageWalk& in) {
  const bool extended = in.flag();
  link::UperReader::Presence present = in.presence(2);
  in.skip_extensible_integer(2);
  in.skip_optional(present, {6, 8});  // Height and width.
  in.extensible_list(1, 4, [&] {
    in.skip_extensible_integer(3);
    in.skip(6 + 8 + 8 + 6 + 1);  // Size, place and the direction of text.
  });
  if (extended) in.skip_extensions();
}

void walk_container(MessageWalk& in) {
  enum Kind { glc, giv, rcc, tc, lac, first_addition };
  constexpr auto from_rcc = std::to_array<std::string_view>({"rcc", "tc", "lac", "avc", "mlc", "rsc", "isc"});
  const unsigned kind = in.extensible_index(first_addition);
  if (kind >= rcc + from_rcc.size()) return in.unknown_addition();
  if (kind >= rcc) in.claim(from_rcc.at(kind - rcc));
  switch (kind) {
    case glc: return skip_geographic_location(in);
    case giv: return in.extensible_list(1, 16, [&] { walk_general_part(in); });
    case rcc: return in.extensible_list(1, 16, [&] { skip_road_configuration_part(in); });
    case tc: return in.extensible_list(1, 16, [&] { skip_text_part(in); });
    case lac: return skip_layout(in);
    default: return in.skip_octets();
  }
}

}  // namespace

void walk_ivim(MessageWalk& in) {
  constexpr unsigned identification_number = 15;
  constexpr unsigned negation = 3;
  const bool has_containers = in.flag();
  const bool extended = in.flag();
  link::UperReader::Presence present = in.presence(4);
  in.claim_provider(in.bits(provider));
  in.skip_extensible_integer(identification_number);
  in.skip_optional(present, {width::timestamp, width::timestamp, width::timestamp});
  if (present.next()) in.list(1, 8, [&] { in.skip_extensible_integer(identification_number); });
  if (in.bits(3) == negation) in.claim("negation");
  if (extended) in.skip_extensions();
  if (has_containers) in.extensible_list(1, 8, [&] { walk_container(in); });
}

}  // namespace v2xauth::dot2::content

#include "schemes/dot2/content/message_walk.hpp"

// The CAM of ETSI EN 302 637-2 v1.4.1, with the extension containers of TS 103 900.
namespace v2xauth::dot2::content {
namespace {

/// Both the special vehicle containers and the values 1 to 7 of vehicleRole come in this order.
constexpr auto special_vehicles =
    std::to_array<std::string_view>({"publicTransport", "specialTransport", "dangerousGoods", "roadWork",
                                     "rescue", "emergency", "safetyCar"});

constexpr unsigned light_bar_and_siren = 2;

void skip_tolling_zone(MessageWalk& in) {
  const bool extended = in.flag();
  link::UperReader::Presence present = in.presence(1);
  in.skip(width::latitude_and_longitude);
  in.skip_optional(present, {27});
  if (extended) in.skip_extensions();
}

void skip_protected_zone(MessageWalk& in) {
  const bool extended = in.flag();
  link::UperReader::Presence present = in.presence(3);
  in.extensible_index(1);  // protectedZoneType.
  in.skip_optional(present, {width::timestamp});
  in.skip(width::latitude_and_longitude);
  if (present.next()) in.skip_extensible_integer(8);  // The radius.
  in.skip_optional(present, {27});
  if (extended) in.skip_extensions();
}

void walk_vehicle_high_frequency(MessageWalk& in, bool more_follows) {
  link::UperReader::Presence present = in.presence(7);
  link::UperReader::Presence ahead = present;
  for (int field = 0; field < 6; ++field) ahead.next();
  if (ahead.next()) in.claim("tollingZone");
  if (!more_follows) return;
  // Heading and speed, then drive direction, length, width, acceleration and curvature.
  in.skip(width::heading + width::speed + 2 + 13 + 6 + 16 + 14);
  in.extensible_index(3);  // curvatureCalculationMode.
  in.skip(16 + 4);         // yawRate.
  // Acceleration control, lane, steering wheel, lateral and vertical acceleration, and performance class.
  in.skip_optional(present, {7, 4, 17, 16, 16, 3});
  if (present.next()) skip_tolling_zone(in);
}

void walk_roadside_high_frequency(MessageWalk& in, bool more_follows) {
  const bool extended = in.flag();
  const bool has_zones = in.flag();
  if (has_zones) in.claim("tollingZone");
  if (!more_follows) return;
  if (has_zones) in.list(1, 16, [&] { skip_protected_zone(in); });
  if (extended) in.skip_extensions();
}

void walk_low_frequency(MessageWalk& in, bool more_follows) {
  if (in.extensible_index(1) != 0) return in.unknown_addition();
  const unsigned role = in.bits(4);
  if (role >= 1 && role <= special_vehicles.size()) in.claim(special_vehicles.at(role - 1));
  if (!more_follows) return;
  in.skip(8);  // exteriorLights.
  in.list(0, 40, [&] {
    const bool has_time = in.flag();
    in.skip(width::delta_reference_position);
    if (has_time) in.skip_extensible_integer(16);
  });
}

void skip_cause_code(MessageWalk& in) {
  const bool extended = in.flag();
  in.skip(8 + 8);
  if (extended) in.skip_extensions();
}

void skip_public_transport(MessageWalk& in) {
  const bool has_activation = in.flag();
  in.skip(1);  // embarkationStatus.
  if (!has_activation) return;
  in.skip(8);
  in.list(1, 20, [&] { in.skip(8); });
}

void walk_road_works(MessageWalk& in) {
  link::UperReader::Presence present = in.presence(2);
  in.skip_optional(present, {8});  // The sub-cause.
  in.skip(light_bar_and_siren);
  if (!present.next()) return;
  in.claim("closedLanes");
  const bool extended = in.flag();
  link::UperReader::Presence lanes = in.presence(3);
  in.skip_optional(lanes, {2, 2});  // The hard shoulders.
  if (lanes.next()) in.list(1, 13, [&] { in.skip(1); });
  if (extended) in.skip_extensions();
}

void walk_emergency(MessageWalk& in) {
  link::UperReader::Presence present = in.presence(2);
  in.skip(light_bar_and_siren);
  if (present.next()) skip_cause_code(in);
  if (!present.next()) return;
  if (in.flag()) in.claim("requestForRightOfWay");
  if (in.flag()) in.claim("requestForFreeCrossingAtATrafficLight");
}

void walk_safety_car(MessageWalk& in) {
  enum TrafficRule { no_passing, no_passing_for_trucks };
  link::UperReader::Presence present = in.presence(3);
  in.skip(light_bar_and_siren);
  if (present.next()) skip_cause_code(in);
  if (present.next()) {
    const unsigned rule = in.extensible_index(4);
    if (rule == no_passing) in.claim("noPassing");
    if (rule == no_passing_for_trucks) in.claim("noPassingForTrucks");
  }
  if (!present.next()) return;
  in.claim("speedLimit");
  in.skip(8);
}

void walk_special_vehicle(MessageWalk& in) {
  enum Container { public_transport, special_transport, dangerous_goods, road_works, rescue, emergency };
  const unsigned container = in.extensible_index(special_vehicles.size());
  if (container >= special_vehicles.size()) return in.unknown_addition();
  in.claim(special_vehicles.at(container));
  switch (container) {
    case public_transport: return skip_public_transport(in);
    case special_transport: return in.skip(4 + light_bar_and_siren);
    case dangerous_goods: return in.skip(5);
    case road_works: return walk_road_works(in);
    case rescue: return in.skip(light_bar_and_siren);
    case emergency: return walk_emergency(in);
    default: return walk_safety_car(in);
  }
}

void walk_extension_container(MessageWalk& in) {
  constexpr unsigned two_wheeler = 1;
  // Container ids are 1 to 16. An id encoded as an extension could hide any of them, so it is refused.
  if (in.flag()) return in.unknown_addition();
  if (in.bits(4) + 1 != two_wheeler) return in.skip_octets();
  in.claim("twoWheeler");
  in.open_type([&] {
    in.skip(1);  // The extension bit. Extensions come after the fields read here.
    const bool has_type = in.presence(4).next();
    if (has_type && in.extensible_index(1) == 0) in.claim("cyclist");
  });
}

}  // namespace

void walk_cam(MessageWalk& in) {
  enum HighFrequencyContainer { vehicle, roadside, kinds };
  in.skip(16);  // generationDeltaTime.
  const bool extended = in.flag();
  const bool has_low_frequency = in.flag();
  const bool has_special_vehicle = in.flag();
  const bool basic_is_extended = in.flag();
  in.skip(8 + width::reference_position);
  if (basic_is_extended) in.skip_extensions();

  const bool more_follows = has_low_frequency || has_special_vehicle || extended;
  switch (in.extensible_index(kinds)) {
    case vehicle: walk_vehicle_high_frequency(in, more_follows); break;
    case roadside: walk_roadside_high_frequency(in, more_follows); break;
    default: in.skip_octets();
  }
  if (more_follows) in.changed_after_version_1();
  if (has_low_frequency) walk_low_frequency(in, has_special_vehicle || extended);
  if (has_special_vehicle) walk_special_vehicle(in);
  if (!extended) return;
  in.extensions([&](unsigned addition) {
    if (addition == 0) in.extensible_list(1, 8, [&] { walk_extension_container(in); });
  });
}

}  // namespace v2xauth::dot2::content

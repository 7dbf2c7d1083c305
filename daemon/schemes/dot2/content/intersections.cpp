#include "schemes/dot2/content/message_walk.hpp"

// The SPATEM, MAPEM and SREM of ETSI TS 103 301, whose bodies are those of ISO/TS 19091.
namespace v2xauth::dot2::content {
namespace {

constexpr unsigned minute_of_the_year = 20;
constexpr unsigned milliseconds = 16;

/// The values of BasicVehicleRole. The last one is an extension addition.
constexpr auto requestor_roles = std::to_array<std::string_view>({"basicVehicle",     "publicTransport",
                                                                  "specialTransport", "dangerousGoods",
                                                                  "roadWork",         "roadRescue",
                                                                  "emergency",        "safetyCar",
                                                                  "none-unknown",     "truck",
                                                                  "motorcycle",       "roadSideSource",
                                                                  "police",           "fire",
                                                                  "ambulance",        "dot",
                                                                  "transit",          "slowMoving",
                                                                  "stopNgo",          "cyclist",
                                                                  "pedestrian",       "nonMotorized",
                                                                  "military",         "tram"});

void skip_name(MessageWalk& in) {
  in.list(1, 63, [&] { in.skip(7); });
}

void skip_intersection_id(MessageWalk& in) { in.skip(in.flag() ? 16 + 16 : 16); }

void skip_regional_extension(MessageWalk& in) {
  in.skip(8);
  in.skip_octets();
}

/// Most types here end with an optional list of regional extensions, and an extension marker.
void skip_ending(MessageWalk& in, link::UperReader::Presence& present, bool extended) {
  if (present.next()) in.list(1, 4, [&] { skip_regional_extension(in); });
  if (extended) in.skip_extensions();
}

void skip_advisory_speed(MessageWalk& in) {
  const bool extended = in.flag();
  link::UperReader::Presence present = in.presence(5);
  in.extensible_index(4);
  in.skip_optional(present, {9});  // The speed.
  if (present.next()) {            // The speed's confidence.
    in.changed_after_version_1();
    in.skip(3);
  }
  in.skip_optional(present, {14, 8});  // Distance and class.
  skip_ending(in, present, extended);
}

void skip_movement_event(MessageWalk& in) {
  const bool extended = in.flag();
  link::UperReader::Presence present = in.presence(3);
  in.skip(4);  // eventState.
  if (present.next()) {
    link::UperReader::Presence times = in.presence(5);
    in.skip(16);  // minEndTime, the one time that is not optional.
    in.skip_optional(times, {16, 16, 16, 4, 16});
  }
  if (present.next()) in.list(1, 16, [&] { skip_advisory_speed(in); });
  skip_ending(in, present, extended);
}

void walk_maneuver_assists(MessageWalk& in) {
  in.claim("maneuverAssistList");
  in.list(1, 16, [&] {
    const bool extended = in.flag();
    link::UperReader::Presence present = in.presence(5);
    in.skip(8);                                 // connectionID.
    in.skip_optional(present, {14, 14, 1, 1});  // Queue, storage and two flags.
    skip_ending(in, present, extended);
  });
}

void walk_movement_state(MessageWalk& in) {
  const bool extended = in.flag();
  link::UperReader::Presence present = in.presence(3);
  if (present.next()) skip_name(in);
  in.skip(8);  // signalGroup.
  in.list(1, 16, [&] { skip_movement_event(in); });
  if (present.next()) walk_maneuver_assists(in);
  skip_ending(in, present, extended);
}

void walk_intersection_extension(MessageWalk& in) {
  constexpr unsigned europe = 3;  // addGrpC.
  if (in.bits(8) != europe) return in.skip_octets();
  in.open_type([&] {
    in.skip(1);  // The extension bit. Extensions come after the fields read here.
    if (in.flag()) in.claim("activePrioritizations");
  });
}

void walk_intersection_state(MessageWalk& in) {
  const bool extended = in.flag();
  link::UperReader::Presence present = in.presence(6);
  if (present.next()) skip_name(in);
  skip_intersection_id(in);
  in.skip(7 + 16);  // Revision and status.
  in.skip_optional(present, {minute_of_the_year, milliseconds});
  if (present.next()) in.list(1, 16, [&] { in.skip(8); });  // enabledLanes.
  in.list(1, 255, [&] { walk_movement_state(in); });
  if (present.next()) walk_maneuver_assists(in);
  if (present.next()) in.list(1, 4, [&] { walk_intersection_extension(in); });
  if (extended) in.skip_extensions();
}

void skip_access_point(MessageWalk& in) {
  enum Kind { lane, approach, connection, kinds };
  const unsigned kind = in.extensible_index(kinds);
  kind >= kinds ? in.skip_octets() : in.skip(kind == approach ? 4 : 8);
}

void skip_signal_request(MessageWalk& in) {
  const bool extended = in.flag();
  link::UperReader::Presence present = in.presence(2);
  skip_intersection_id(in);
  in.skip(8);              // requestID.
  in.extensible_index(4);  // requestType.
  skip_access_point(in);
  if (present.next()) skip_access_point(in);
  skip_ending(in, present, extended);
}

void skip_request_package(MessageWalk& in) {
  const bool extended = in.flag();
  link::UperReader::Presence present = in.presence(4);
  skip_signal_request(in);
  in.skip_optional(present, {minute_of_the_year, milliseconds, milliseconds});
  skip_ending(in, present, extended);
}

void walk_requestor_type(MessageWalk& in, bool more_follows) {
  const bool extended = in.flag();
  link::UperReader::Presence present = in.presence(5);
  const unsigned role = in.extensible_index(requestor_roles.size() - 1);
  if (role >= requestor_roles.size()) return in.unknown_addition();
  in.claim(requestor_roles.at(role));
  if (!more_follows) return;
  in.skip_optional(present, {4, 4, 8});         // Sub-role, importance and ISO vehicle type.
  if (present.next()) in.extensible_index(16);  // hpmsType.
  if (present.next()) skip_regional_extension(in);
  if (extended) in.skip_extensions();
}

void skip_requestor_position(MessageWalk& in) {
  const bool extended = in.flag();
  link::UperReader::Presence present = in.presence(2);
  const bool position_is_extended = in.flag();
  link::UperReader::Presence position = in.presence(2);
  in.skip(width::latitude_and_longitude);
  in.skip_optional(position, {16});  // The elevation.
  skip_ending(in, position, position_is_extended);
  in.skip_optional(present, {15, 3 + 13});  // Heading, and gear with speed.
  if (extended) in.skip_extensions();
}

void walk_requestor(MessageWalk& in) {
  const bool extended = in.flag();
  link::UperReader::Presence present = in.presence(8);
  in.skip(1 + 32);  // Either kind of id.
  if (present.next()) walk_requestor_type(in, extended);
  if (!extended) return;
  if (present.next()) skip_requestor_position(in);
  if (present.next()) skip_name(in);
  if (present.next()) skip_name(in);
  in.skip_optional(present, {8, 3, 8});  // A transit vehicle's status, occupancy and schedule.
  skip_ending(in, present, false);
  in.extensions([&](unsigned addition) {
    if (addition == 0) in.claim("ocit");
  });
}

}  // namespace

void walk_spatem(MessageWalk& in) {
  in.skip(1);  // The extension bit. Extensions come after the fields read here.
  link::UperReader::Presence present = in.presence(3);
  in.claim("states");
  in.skip_optional(present, {minute_of_the_year});
  if (present.next()) skip_name(in);
  in.list(1, 32, [&] { walk_intersection_state(in); });
}

void walk_mapem(MessageWalk& in) {
  in.skip(1 + 3);  // The extension bit, and the presence of timeStamp, layerType and layerID.
  if (in.flag()) in.claim("intersections");
  if (in.flag()) in.claim("roadSegments");
}

void walk_srem(MessageWalk& in) {
  in.skip(1);  // The extension bit. Extensions come after the fields read here.
  link::UperReader::Presence present = in.presence(4);
  in.skip_optional(present, {minute_of_the_year});
  in.skip(milliseconds);
  in.skip_optional(present, {7});  // sequenceNumber.
  if (present.next()) {
    in.claim("requests");
    in.list(1, 32, [&] { skip_request_package(in); });
  }
  walk_requestor(in);
}

}  // namespace v2xauth::dot2::content

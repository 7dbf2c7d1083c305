#pragma once

#include "base/bytes.hpp"
#include "base/time.hpp"
#include "link/position.hpp"

namespace v2xauth::traffic {

/// A passenger car at one moment, driving due north or south.
struct VehicleState {
  WallTime time;
  uint32_t station_id = 0;
  uint32_t message_count = 0;
  /// In tenths of a microdegree.
  int32_t latitude = 0;
  int32_t longitude = 0;
  /// In centimetres a second; negative when southbound.
  int32_t northward_speed = 0;

  int32_t speed() const { return std::abs(northward_speed); }
  int32_t heading_degrees() const { return northward_speed < 0 ? 180 : 0; }
};

/// The change in latitude over `time`, in tenths of a microdegree.
int64_t latitude_travelled(int32_t northward_speed, Microseconds time);

/// A Cooperative Awareness Message (ETSI EN 302 637-2 v1.4.1). Every fifth has a path history.
Bytes encode_cam(const VehicleState& vehicle);
/// A MessageFrame that holds a Basic Safety Message with its core data (SAE J2735).
Bytes encode_bsm(const VehicleState& vehicle);

/// A payload of the type that the PSID carries, which a test vehicle's SSP allows. A CAM, DENM or BSM is
/// complete, and the other types have only their header. The result is empty for a PSID without a type.
Bytes sample_message(uint64_t psid, WallTime time, link::Position position = link::unknown_position);

}  // namespace v2xauth::traffic

#include "tools/traffic/awareness.hpp"

#include "link/its_time.hpp"
#include "link/services/services.hpp"
#include "tools/traffic/writer.hpp"

namespace v2xauth::traffic {
namespace {

constexpr int passenger_car = 5;
constexpr int altitude_cm = 36'000;
constexpr int length_cm = 450;
constexpr int width_cm = 180;

void write_basic_container(BitWriter& out, const VehicleState& vehicle) {
  out.not_extended().ranged(passenger_car, 0, 255);
  out.ranged(vehicle.latitude, -900'000'000, 900'000'001)
      .ranged(vehicle.longitude, -1'800'000'000, 1'800'000'001);
  out.ranged(280, 0, 4095).ranged(250, 0, 4095).ranged(0, 0, 3601);  // The confidence ellipse.
  out.ranged(altitude_cm, -100'000, 800'001).ranged(8, 0, 15);
}

/// Each line is a value and its confidence.
void write_high_frequency_container(BitWriter& out, const VehicleState& vehicle) {
  out.not_extended().ranged(0, 0, 1).bits(0, 7);  // A vehicle's, with no optional field.
  out.ranged(int64_t{10} * vehicle.heading_degrees(), 0, 3601).ranged(10, 1, 127);
  out.ranged(vehicle.speed(), 0, 16383).ranged(5, 1, 127);
  out.ranged(0, 0, 2);  // Driving forwards.
  out.ranged(length_cm / 10, 1, 1023).ranged(0, 0, 4);
  out.ranged(width_cm / 10, 1, 62);
  out.ranged(0, -160, 161).ranged(2, 0, 102);    // Acceleration.
  out.ranged(0, -1023, 1023).ranged(3, 0, 7);    // Curvature.
  out.not_extended().ranged(0, 0, 2);            // Curvature is from the yaw rate.
  out.ranged(0, -32766, 32767).ranged(2, 0, 8);  // Yaw rate.
}

void write_low_frequency_container(BitWriter& out, const VehicleState& vehicle) {
  constexpr int path_points = 10;
  constexpr int daytime_running_lights = 0x08;
  out.not_extended().ranged(0, 0, 15).bits(daytime_running_lights, 8).ranged(path_points, 0, 40);
  for (int point = 0; point < path_points; ++point) {  // Each is one second before the last.
    out.flag(true).ranged(-latitude_travelled(vehicle.northward_speed, std::chrono::seconds(1)), -131'071,
                          131'072);
    out.ranged(0, -131'071, 131'072).ranged(0, -12'700, 12'800).not_extended().ranged(100, 1, 65535);
  }
}

}  // namespace

int64_t latitude_travelled(int32_t northward_speed, Microseconds time) {
  constexpr double centimetres_per_unit = 1.112;
  return static_cast<int64_t>(northward_speed * in_seconds(time) / centimetres_per_unit);
}

Bytes encode_cam(const VehicleState& vehicle) {
  constexpr int protocol_version = 2;
  constexpr int cam_message = 2;
  const bool with_history = vehicle.message_count % 5 == 0;
  BitWriter out;
  out.bits(protocol_version, 8).bits(cam_message, 8).bits(vehicle.station_id, 32);
  out.bits(link::to_its_time(vehicle.time) / 1000, 16);
  out.not_extended().flag(with_history).flag(false);
  write_basic_container(out, vehicle);
  write_high_frequency_container(out, vehicle);
  if (with_history) write_low_frequency_container(out, vehicle);
  return out.bytes();
}

Bytes encode_bsm(const VehicleState& vehicle) {
  constexpr int bsm_message = 20;
  constexpr int forward_gears = 2;
  BitWriter out;
  out.not_extended().flag(false).flag(false);  // No second part, and no regional extension.
  out.bits(vehicle.message_count, 7).bits(vehicle.station_id, 32);
  out.ranged(vehicle.time.time_since_epoch().count() / 1000 % 60'000, 0, 65535);
  out.ranged(vehicle.latitude, -900'000'000, 900'000'001)
      .ranged(vehicle.longitude, -1'799'999'999, 1'800'000'001);
  out.ranged(altitude_cm / 10, -4096, 61439);
  out.ranged(56, 0, 255).ranged(50, 0, 255).ranged(0, 0, 65535);  // The accuracy ellipse.
  out.ranged(forward_gears, 0, 7).ranged(vehicle.speed() / 2, 0, 8191);
  out.ranged(int64_t{80} * vehicle.heading_degrees(), 0, 28800)
      .ranged(0, -126, 127);  // Heading and steering.
  out.ranged(0, -2000, 2001)
      .ranged(0, -2000, 2001)
      .ranged(0, -127, 127)
      .ranged(0, -32767, 32767);  // Accelerations.
  out.bits(0, 5 + 5 * 2);         // No wheel is braking, and the five assistants are unavailable.
  out.ranged(width_cm, 0, 1023).ranged(length_cm, 0, 4095);
  return Writer().u16(bsm_message).u8(out.bytes().size()).raw(out.bytes()).bytes();
}

namespace {

constexpr int protocol_version = 2;

/// A warning of a stationary vehicle (ETSI EN 302 637-3 v1.3.1).
void write_denm(BitWriter& out, WallTime time, link::Position position) {
  constexpr int station_type = 5;  // A passenger car.
  constexpr int stationary_vehicle = 94;
  const uint64_t milliseconds = link::to_its_time(time) / 1000;
  out.flag(true).flag(false).flag(false);  // Only the situation follows the management container.
  out.not_extended().bits(0, 5).bits(0, 32).bits(1, 16).bits(milliseconds, 42).bits(milliseconds, 42);
  out.ranged(position.latitude, -900'000'000, 900'000'001)
      .ranged(position.longitude, -1'800'000'000, 1'800'000'001);
  out.ranged(4095, 0, 4095).ranged(4095, 0, 4095).ranged(3601, 0, 3601);  // No confidence ellipse,
  out.ranged(800'001, -100'000, 800'001).ranged(15, 0, 15);               // and no altitude.
  out.bits(station_type, 8);
  out.not_extended().bits(0, 2).ranged(1, 0, 7).not_extended().bits(stationary_vehicle, 8).bits(0, 8);
}

}  // namespace

Bytes sample_message(uint64_t psid, WallTime time, link::Position position) {
  const link::Service& service = link::service_of(psid);
  const VehicleState vehicle{
      .time = time, .message_count = 1, .latitude = position.latitude, .longitude = position.longitude};
  if (psid == link::psid::cam) return encode_cam(vehicle);
  if (psid == link::psid::bsm) return encode_bsm(vehicle);
  if (service.payload != link::Service::Payload::message) return {};
  if (!service.is_etsi()) return Writer().u16(service.message_ids[0]).u8(0).bytes();
  BitWriter out;
  out.bits(protocol_version, 8).bits(service.message_ids[0], 8).bits(0, 32);
  if (psid == link::psid::denm) write_denm(out, time, position);
  return out.bytes();
}

}  // namespace v2xauth::traffic

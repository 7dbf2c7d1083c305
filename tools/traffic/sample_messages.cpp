#include "tools/traffic/awareness.hpp"

#include "link/services/services.hpp"
#include "tools/traffic/writer.hpp"

namespace v2xauth::traffic {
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

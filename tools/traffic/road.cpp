#include "tools/traffic/road.hpp"

#include <algorithm>
#include <cmath>

#include "tools/traffic/frame_writer.hpp"
#include "tools/traffic/region_writer.hpp"
#include "tools/traffic/test_linkage.hpp"
#include "tools/traffic/test_pki.hpp"
#include "wire/services.hpp"

namespace v2xauth::traffic {
namespace {

using namespace std::chrono_literals;

using wire::Position;

constexpr Position road_in_europe{487'500'000, 114'300'000};
constexpr Position road_in_america{422'800'000, -837'400'000};
constexpr int64_t road_length = 180'000;
constexpr int32_t lane_width = 480;
constexpr int lanes_each_way = 3;

}  // namespace

std::string device_name(size_t vehicle) { return "vehicle" + std::to_string(vehicle); }

Road::Road(const RoadSettings& settings, Credential authority, WallTime start)
    : settings_(settings),
      authority_(std::move(authority)),
      start_(start),
      pseudonym_life_(std::llround(settings.pseudonym_seconds * 1e6)),
      random_(settings.seed),
      vehicles_(settings.vehicles),
      forgeries_left_(
          static_cast<uint64_t>(std::llround(settings.forged * static_cast<double>(settings.count)))) {
  for (Vehicle& vehicle : vehicles_) {
    const int direction = random_below(2) == 0 ? 1 : -1;
    const auto lane = static_cast<int32_t>(1 + random_below(lanes_each_way));
    vehicle.state.longitude =
        (is_etsi() ? road_in_europe : road_in_america).longitude + direction * lane * lane_width;
    vehicle.state.northward_speed = direction * static_cast<int32_t>(1500 + random_below(2000));
    vehicle.start_position = static_cast<int64_t>(random_below(road_length));
    // Each is part of the way through its first pseudonym.
    vehicle.pseudonym_until =
        start + Microseconds(1 + random_below(static_cast<uint64_t>(pseudonym_life_.count())));
  }
}

void Road::advance(Vehicle& vehicle, WallTime time) {
  VehicleState& state = vehicle.state;
  const int64_t position = vehicle.start_position + latitude_travelled(state.northward_speed, time - start_);
  state.time = time;
  state.latitude = (is_etsi() ? road_in_europe : road_in_america).latitude +
                   static_cast<int32_t>((position % road_length + road_length) % road_length);
  ++state.message_count;

  const bool run_out = time >= vehicle.pseudonym_until;
  if (vehicle.pseudonym && !run_out) return;
  vehicle.pseudonym = next_pseudonym(vehicle, time);
  if (run_out) vehicle.pseudonym_until = time + pseudonym_life_;
  vehicle.certificate_due = time;
  // Whatever could link the new pseudonym to the old one changes with it.
  state.station_id = static_cast<uint32_t>(random_());
  state.message_count = static_cast<uint32_t>(random_below(128));
}

Credential Road::next_pseudonym(Vehicle& vehicle, WallTime time) {
  CertificateSpec spec = pseudonym_spec(authority_, vehicle_permissions(), time);
  std::erase_if(spec.permissions,
                [&](const PermissionSpec& held) { return wire::is_etsi_service(held.psid) != is_etsi(); });
  if (!is_etsi()) {
    spec.implicit = !has_384_bits(spec.curve);
    spec.region = countries({united_states});
    spec.linkage =
        pseudonym_linkage(device_name(static_cast<size_t>(&vehicle - vehicles_.data())),
                          period_at(spec.start), vehicle.pseudonyms_used++ % pseudonyms_per_period);
    spec.crl_series = pseudonym_series;
  }
  return issue(spec, &authority_);
}

Bytes Road::forge(const MessageSpec& message, const Credential& victim) {
  enum Kind { wrong_key, changed_payload, changed_signature, kinds };
  const uint64_t kind = random_below(kinds);
  if (kind == wrong_key) return sign_message(message, {forger_key_, victim.certificate});
  Bytes packet = sign_message(message, victim);
  if (kind == changed_signature) {
    packet.back() ^= 1;
    return packet;
  }
  // A bit of the station id, so that the message still decodes.
  const size_t station_id_offset = is_etsi() ? 8 + 28 + 4 + 2 : 5;
  const auto payload =
      std::search(packet.begin(), packet.end(), message.payload.begin(), message.payload.end());
  packet.at(static_cast<size_t>(payload - packet.begin()) + station_id_offset) ^= 1;
  return packet;
}

RoadFrame Road::next(WallTime time) {
  Vehicle& vehicle = vehicles_[sent_ % vehicles_.size()];
  advance(vehicle, time);
  const VehicleState& state = vehicle.state;
  const MessageSpec message{
      .psid = is_etsi() ? wire::psid::cam : wire::psid::bsm,
      .payload =
          is_etsi() ? single_hop_broadcast(state, wire::cam_btp_port, encode_cam(state)) : encode_bsm(state),
      .generated = wire::to_its_time(time),
      .with_certificate = time >= vehicle.certificate_due};
  if (message.with_certificate) vehicle.certificate_due = time + (is_etsi() ? 1000ms : 450ms);

  const bool forged = random_below(settings_.count - sent_++) < forgeries_left_;
  if (forged) --forgeries_left_;
  const Bytes secured =
      forged ? forge(message, *vehicle.pseudonym) : sign_message(message, *vehicle.pseudonym);
  return {is_etsi() ? geonetworking_frame(state.station_id, secured)
                    : wsmp_frame(state.station_id, wire::psid::bsm, secured),
          forged};
}

}  // namespace v2xauth::traffic

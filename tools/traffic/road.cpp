#include "tools/traffic/road.hpp"

#include <algorithm>
#include <cmath>

#include "link/services/services.hpp"
#include "tools/traffic/region_writer.hpp"
#include "tools/traffic/test_pki.hpp"

namespace v2xauth::traffic {
namespace {

using namespace std::chrono_literals;

using link::Position;

constexpr Position road_in_europe{487'500'000, 114'300'000};
constexpr Position road_in_america{422'800'000, -837'400'000};
constexpr int64_t road_length = 180'000;
constexpr int32_t lane_width = 480;
constexpr int lanes_each_way = 3;

}  // namespace

std::string device_name(size_t vehicle) { return "vehicle" + std::to_string(vehicle); }

Road::Road(const RoadSettings& settings, Credential authority, WallTime start) : Road(settings, start) {
  forger_key_ = crypto::SigningKey::generate(authority.key.curve());
  authority_ = std::move(authority);
}

Road Road::from_directory(const RoadSettings& settings, const std::filesystem::path& directory,
                          WallTime start, bool is_live) {
  check_carrier(settings.scheme, settings.carrier);
  if (settings.scheme != "send" && !is_keyed_scheme(settings.scheme))
    return {settings, TestPki::load_authority(directory), start};
  Road road(settings, start);
  if (settings.scheme == "send") {
    road.link_ = std::make_unique<SendLink>(directory, settings.vehicles);
    if (is_live) road.link_->prepare();
  } else {
    KeyedSenders& senders = road.senders_.emplace(directory, settings.scheme);
    if (is_live) senders.prepare();
  }
  return road;
}

Road::Road(const RoadSettings& settings, WallTime start)
    : settings_(settings),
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
    // Each vehicle starts part of the way through its first pseudonym's life.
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
  if (vehicle.has_started && !run_out) return;
  vehicle.has_started = true;
  if (authority_) vehicle.pseudonym = next_pseudonym(vehicle, time);
  if (run_out) vehicle.pseudonym_until = time + pseudonym_life_;
  vehicle.certificate_due = time;
  // Whatever could link the new pseudonym to the old one changes with it.
  state.station_id = static_cast<uint32_t>(random_());
  state.message_count = static_cast<uint32_t>(random_below(128));
}

Credential Road::next_pseudonym(Vehicle& vehicle, WallTime time) {
  CertificateSpec spec = pseudonym_spec(
      authority_.value(), vehicle_permissions(is_etsi() ? PkiProfile::europe : PkiProfile::us), time);
  if (!is_etsi()) {
    spec.implicit = !has_384_bits(spec.curve);
    spec.region = countries({united_states});
    spec.linkage =
        pseudonym_linkage(device_name(static_cast<size_t>(&vehicle - vehicles_.data())),
                          period_at(spec.start), vehicle.pseudonyms_used++ % pseudonyms_per_period);
    spec.crl_series = pseudonym_series;
  }
  return issue(spec, &authority_.value());
}

Bytes Road::forge(const MessageSpec& message, const Credential& victim) {
  enum Kind { wrong_key, changed_payload, changed_signature, kinds };
  const uint64_t kind = random_below(kinds);
  if (kind == wrong_key) return sign_message(message, {forger_key_.value(), victim.certificate});
  Bytes packet = sign_message(message, victim);
  if (kind == changed_signature) {
    packet.back() ^= 1;
    return packet;
  }
  // Forge by flipping one bit of the station id, so that the message still decodes.
  const size_t station_id_offset = is_etsi() ? 8 + 28 + 4 + 2 : 5;
  const auto payload =
      std::search(packet.begin(), packet.end(), message.payload.begin(), message.payload.end());
  packet.at(static_cast<size_t>(payload - packet.begin()) + station_id_offset) ^= 1;
  return packet;
}

bool Road::draw_forgery() {
  const bool forged = random_below(settings_.count - sent_++) < forgeries_left_;
  if (forged) --forgeries_left_;
  return forged;
}

RoadFrame Road::next_keyed(size_t vehicle) {
  const VehicleState& state = vehicles_[vehicle].state;
  KeyedSenders& senders = senders_.value();
  uint64_t psid = is_etsi() ? link::psid::cam : link::psid::bsm;
  Bytes payload;
  if (const keyed::Schema* const schema = senders.schema()) {
    psid = schema->psids()[random_below(schema->psids().size())];
    for (const keyed::Schema::Component& component : schema->components()) {
      if (!payload.empty()) payload.push_back(',');
      append(payload, as_bytes(component.values[random_below(component.values.size())]));
    }
  } else {
    payload = is_etsi() ? encode_cam(state) : encode_bsm(state);
  }
  Bytes packet = senders.sign(vehicle, {.psid = psid, .payload = payload, .time = state.time});
  const bool forged = draw_forgery();
  // In every scheme, the last 16 bytes are signature, tag or payload.
  if (forged) packet.at(packet.size() - 1 - random_below(16)) ^= 1;
  return {
      is_etsi() ? geonetworking_frame(state.station_id, packet) : wsmp_frame(state.station_id, psid, packet),
      forged};
}

RoadFrame Road::next(WallTime time) {
  if (link_) {
    const bool forged = draw_forgery();
    const Forgery kind = random_below(2) == 0 ? Forgery::changed_message : Forgery::changed_signature;
    return {link_->next(time, forged ? kind : Forgery::none), forged};
  }
  Vehicle& vehicle = vehicles_[sent_ % vehicles_.size()];
  advance(vehicle, time);
  if (senders_) return next_keyed(sent_ % vehicles_.size());
  const VehicleState& state = vehicle.state;
  const MessageSpec message{
      .psid = is_etsi() ? link::psid::cam : link::psid::bsm,
      .payload =
          is_etsi() ? single_hop_broadcast(state, link::cam_btp_port, encode_cam(state)) : encode_bsm(state),
      .generated = link::to_its_time(time),
      .with_certificate = time >= vehicle.certificate_due};
  if (message.with_certificate) vehicle.certificate_due = time + (is_etsi() ? 1000ms : 450ms);

  const bool forged = draw_forgery();
  const Bytes secured =
      forged ? forge(message, *vehicle.pseudonym) : sign_message(message, *vehicle.pseudonym);
  return {is_etsi() ? geonetworking_frame(state.station_id, secured)
                    : wsmp_frame(state.station_id, link::psid::bsm, secured),
          forged};
}

}  // namespace v2xauth::traffic

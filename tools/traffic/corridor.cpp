#include "tools/traffic/corridor.hpp"

#include "link/services/services.hpp"
#include "tools/traffic/test_pki.hpp"

namespace v2xauth::traffic {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t rounds_in_a_second = 1s / Corridor::round;

uint64_t psid_named(const char* name) { return link::parse_psid(name).value(); }

/// A J2735 MessageFrame with one byte in place of its content.
Bytes token_message(const char* type, size_t unit) {
  return link::Writer().u16(link::service_of(psid_named(type)).message_ids[0]).u8(1).u8(unit).bytes();
}

}  // namespace

Corridor::Corridor(const Credential& authority, size_t units, WallTime start) {
  const auto holder_of = [&](std::initializer_list<const char*> services,
                             const std::optional<Bytes>& ssp = {}) {
    std::vector<PermissionSpec> permissions;
    for (const char* name : services)
      permissions.push_back(ssp ? PermissionSpec{psid_named(name), std::nullopt, ssp}
                                : usual_permission(psid_named(name)));
    return issue_pseudonym(authority, permissions, start);
  };
  for (size_t unit = 1; unit <= units; ++unit) {
    // The SSPs of vehicles are made up: a bus has 01 and a car 00.
    Junction& junction = junctions_.emplace_back(Junction{
        holder_of({"spat", "map", "tim", "ssm", "sdsm", "rtcm"}), holder_of({"bsm", "srm"}, Bytes{0}),
        holder_of({"bsm", "srm"}, Bytes{1}), holder_of({"psm"})});
    for (const char* type : {"map", "tim"}) {
      const MessageSpec spec{psid_named(type), token_message(type, unit), link::to_its_time(start - 1min),
                             link::to_its_time(start + 48h)};
      junction.standing.push_back({spec.payload, sign_message(spec, junction.unit)});
    }
  }
}

void Corridor::take_turn(size_t unit, uint64_t round_number, WallTime now, const Send& send) {
  const auto forward = [&](size_t by, const Message& message) {
    if (by > junctions_.size() || (by == unit_that_falls_silent && round_number >= 2 * rounds_in_a_second))
      return;
    send(by, by == unit_that_strips_signatures ? message.payload : message.packet);
  };
  const auto broadcast = [&](const char* type, Bytes payload, const Credential& signer, WallTime time,
                             bool is_heard_next_door) {
    const MessageSpec spec{.psid = psid_named(type),
                           .payload = std::move(payload),
                           .generated = link::to_its_time(time),
                           .with_certificate = round_number % (rounds_in_a_second / 2) == 0};
    const Message message{spec.payload, sign_message(spec, signer)};
    forward(unit, message);
    if (is_heard_next_door) forward(unit + 1, message);
  };

  const Junction& junction = junctions_.at(unit - 1);
  const WallTime own_time = now - (unit == unit_with_a_slow_clock ? 45s : 0s);
  broadcast("spat", token_message("spat", unit), junction.unit, own_time, false);
  for (const Credential* vehicle : {&junction.car, &junction.bus}) {
    const VehicleState state{
        .time = now,
        .station_id = static_cast<uint32_t>(2 * unit + (vehicle == &junction.bus ? 1 : 0)),
        .message_count = static_cast<uint32_t>(round_number),
        .latitude = 422'800'000 + 40'000 * static_cast<int32_t>(unit),
        .longitude = -837'400'000};
    broadcast("bsm", encode_bsm(state), *vehicle, now, true);
    if (round_number % rounds_in_a_second == 0)
      broadcast("srm", token_message("srm", unit), *vehicle, now, true);
  }
  if (round_number % rounds_in_a_second != 0) return;
  for (const char* type : {"ssm", "sdsm", "rtcm"})
    broadcast(type, token_message(type, unit), junction.unit, own_time, false);
  broadcast("psm", token_message("psm", unit), junction.walker, now, false);
  for (const Message& message : junction.standing) forward(unit, message);
}

}  // namespace v2xauth::traffic

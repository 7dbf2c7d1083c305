#include "link/services/message_type.hpp"

#include "base/format_detail.hpp"
#include "link/services/uper.hpp"

namespace v2xauth::link {
namespace {

/// An ItsPduHeader is protocolVersion, messageID and four bytes of stationID.
constexpr size_t etsi_header_bytes = 6;
/// Versions 1 and 2 are published.
constexpr uint8_t latest_etsi_version = 3;

/// Returns 0 if the payload is too short. A J2735 MessageFrame starts with a 0 bit, a 15-bit id and a length.
uint64_t message_id(Service::Family family, ByteView payload) {
  if (family == Service::Family::etsi) return payload.size() >= etsi_header_bytes ? payload[1] : 0;
  return payload.size() >= 3 ? big_endian(payload.first(2)) : 0;
}

/// Returns the service whose message the payload starts like, or null if no service in the table matches.
const Service* apparent_service(ByteView payload, Service::Family& family) {
  if (payload.empty() || payload[0] > latest_etsi_version) return nullptr;
  family = payload[0] == 0 ? Service::Family::ieee : Service::Family::etsi;
  return service_of_message(family, message_id(family, payload));
}

/// Refuses data after the J2735 frame. Some receivers would read it as a second frame, of unchecked type.
std::optional<Refusal> check_frame_end(ByteView payload) {
  UperReader in(payload.subspan(2));
  in.skip_octets();
  if (!in.ok()) return Refusal{Outcome::not_permitted, "the J2735 frame is cut short"};
  while (in.ok()) {
    if (in.bits(8) != 0) return Refusal{Outcome::not_permitted, "more than padding follows the J2735 frame"};
  }
  return std::nullopt;
}

}  // namespace

const Service& service_by_message(const Service& service, ByteView payload) {
  const uint64_t id = message_id(service.family, payload);
  if (service.message_ids[1] == 0 || !service.carries(service.family, id)) return service;
  return *service_of_message(service.family, id);
}

std::optional<Refusal> check_type(const Service& service, ByteView payload) {
  if (service.payload == Service::Payload::empty) {
    if (payload.empty()) return std::nullopt;
    return Refusal{Outcome::not_permitted, format_detail("PSID {} carries no payload", service.psid)};
  }
  if (!service.carries(service.family, message_id(service.family, payload))) {
    return check_not_foreign(service, payload)
        .value_or(Refusal{Outcome::not_permitted,
                          format_detail("the payload is no {}; for other bytes, use a private PSID or set "
                                        "content = \"off\" under [[service]]",
                                        service.name)});
  }
  return service.is_etsi() ? std::nullopt : check_frame_end(payload);
}

std::optional<Refusal> check_not_foreign(const Service& service, ByteView payload) {
  Service::Family family{};
  const Service* const owner = apparent_service(payload, family);
  if (owner == nullptr || service.carries(family, message_id(family, payload))) return std::nullopt;
  return Refusal{
      Outcome::not_permitted,
      format_detail("the payload opens as a message of PSID {} ({}), which this PSID may not carry",
                    owner->psid, owner->name)};
}

std::optional<Position> bsm_position(ByteView payload) {
  UperReader in(payload);
  if (in.bits(16) != service_of(psid::bsm).message_ids[0]) return std::nullopt;
  in.length();
  in.skip(3 + 7 + 32 + 16);  // The extension and presence bits, msgCnt, id and secMark.
  const int64_t latitude = int64_t{in.bits(31)} - 900'000'000;
  const int64_t longitude = int64_t{in.bits(32)} - 1'799'999'999;
  const Position position{static_cast<int32_t>(latitude),
                          static_cast<int32_t>(std::min<int64_t>(longitude, INT32_MAX))};
  return in.ok() && position.is_on_earth() ? std::optional(position) : std::nullopt;
}

}  // namespace v2xauth::link

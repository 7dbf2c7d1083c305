#include "link/services/message_type.hpp"

#include "base/format_detail.hpp"
#include "link/services/uper.hpp"

namespace v2xauth::link {
namespace {

/// An ItsPduHeader is protocolVersion, messageID and four bytes of stationID.
constexpr size_t etsi_header_bytes = 6;
/// Versions 1 and 2 are published.
constexpr uint8_t latest_etsi_version = 3;

/// The J2735 types that travel under another type's PSID.
constexpr auto guest_types = std::to_array<std::pair<uint64_t, std::string_view>>({{27, "rsa"}, {33, "rsm"}});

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

std::string_view type_name(uint64_t psid, ByteView payload) {
  const Service& service = service_of(psid);
  const uint64_t id = message_id(service.family, payload);
  if (!service.carries(service.family, id)) return {};
  for (const auto& [guest, name] : guest_types) {
    if (guest == id && !service.is_etsi()) return name;
  }
  return service_of_message(service.family, id)->name;
}

std::vector<std::string_view> type_names() {
  std::vector<std::string_view> names = service_names();
  for (const auto& [id, name] : guest_types) names.push_back(name);
  return names;
}

size_t j2735_frame_length(ByteView bytes) {
  constexpr uint8_t first_id = 18;
  constexpr uint8_t last_id = 63;
  Reader in(bytes);
  if (in.u8() != 0) return 0;
  const uint8_t id = in.u8();
  const uint8_t length = in.u8();
  in.skip(length < 0x80 ? length : (length & 0x7fU) << 8 | in.u8());
  return in.ok() && id >= first_id && id <= last_id ? in.since(bytes).size() : 0;
}

bool is_bare_message(ByteView bytes) {
  if (bytes.empty() || bytes[0] > 2) return false;
  if (bytes[0] == 0) return j2735_frame_length(bytes) > 0;
  // A VAM starts as a packet of TS 103 097 v1.2.1 does if its signer is a digest.
  const bool is_obsolete_header = as_text(bytes).starts_with("\x02\x10\x80\x01");
  return !is_obsolete_header &&
         service_of_message(Service::Family::etsi, message_id(Service::Family::etsi, bytes)) != nullptr;
}

namespace {

/// SAE and ETSI differ by one in the least longitude.
std::optional<Position> read_coordinates(UperReader& in, int64_t least_longitude) {
  const int64_t latitude = int64_t{in.bits(31)} - 900'000'000;
  const int64_t longitude = int64_t{in.bits(32)} + least_longitude;
  const Position position{static_cast<int32_t>(latitude),
                          static_cast<int32_t>(std::min<int64_t>(longitude, INT32_MAX))};
  return in.ok() && position.is_on_earth() ? std::optional(position) : std::nullopt;
}

}  // namespace

std::optional<Position> bsm_position(ByteView payload) {
  UperReader in(payload);
  if (in.bits(16) != service_of(psid::bsm).message_ids[0]) return std::nullopt;
  in.length();
  in.skip(3 + 7 + 32 + 16);  // The extension and presence bits, msgCnt, id and secMark.
  return read_coordinates(in, -1'799'999'999);
}

std::optional<Position> cam_position(ByteView payload) {
  UperReader in(payload);
  in.skip(8);  // The protocol's version.
  if (in.bits(8) != service_of(psid::cam).message_ids[0]) return std::nullopt;
  in.skip(32 + 16 + 3 + 1 +
          8);  // The station's id, the time, the extension and presence bits, and the station's type.
  return read_coordinates(in, -1'800'000'000);
}

}  // namespace v2xauth::link

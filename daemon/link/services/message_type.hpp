#pragma once

#include "link/position.hpp"
#include "link/services/services.hpp"

/// Checks the message type in a payload's first bytes, since applications dispatch on that type.
namespace v2xauth::link {

/// Returns the service that owns the payload's message type if `service` may carry that type, or else
/// `service`. A MAP sent under SPaT's PSID is thus still treated as a MAP when freshness is checked.
const Service& service_by_message(const Service& service, ByteView payload);

/// Refuses a payload that is not of a type that `service` carries. For services with a defined payload.
std::optional<Refusal> check_type(const Service& service, ByteView payload);

/// Refuses a free-form payload that starts like a message which `service` may not carry.
std::optional<Refusal> check_not_foreign(const Service& service, ByteView payload);

/// The name of the payload's type, such as "map", if the PSID may carry that type. Otherwise it is empty.
std::string_view type_name(uint64_t psid, ByteView payload);
std::vector<std::string_view> type_names();

/// The length of the SAE J2735 MessageFrame that the bytes start with, or 0.
size_t j2735_frame_length(ByteView bytes);
/// Whether the bytes start like a J2735 or ETSI message that has no header of any kind before it.
bool is_bare_message(ByteView bytes);

/// Returns the position in a BSM's core data, or nothing if it is unavailable or the payload is no BSM.
std::optional<Position> bsm_position(ByteView payload);
/// The same for the reference position of a CAM.
std::optional<Position> cam_position(ByteView payload);

}  // namespace v2xauth::link

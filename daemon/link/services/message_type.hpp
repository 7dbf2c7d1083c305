#pragma once

#include "link/position.hpp"
#include "link/services/services.hpp"

/// What a payload's first bytes say that it is. An application that is handed the payload alone goes by them.
namespace v2xauth::link {

/// The service whose own message the payload is, if `service` may carry it; otherwise `service`. So a MAP is
/// as fresh under SPaT's PSID as under its own.
const Service& service_by_message(const Service& service, ByteView payload);

/// For a service that has a type of payload: whether this is one.
std::optional<Refusal> check_type(const Service& service, ByteView payload);

/// For a payload that may be any bytes: whether it opens as a message that `service` may not carry.
std::optional<Refusal> check_not_foreign(const Service& service, ByteView payload);

/// From a BSM's core data. Absent if the payload is no BSM, or its position is unavailable.
std::optional<Position> bsm_position(ByteView payload);

}  // namespace v2xauth::link

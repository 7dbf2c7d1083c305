#pragma once

#include "base/time.hpp"
#include "link/position.hpp"

namespace v2xauth::traffic {

/// A payload of the type that the PSID carries, which a test vehicle's SSP allows. A CAM, DENM or BSM is
/// complete, and the other types have only their header. The result is empty for a PSID without a type.
Bytes sample_message(uint64_t psid, WallTime time, link::Position position = link::unknown_position);

}  // namespace v2xauth::traffic

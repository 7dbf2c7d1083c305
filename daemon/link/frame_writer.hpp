#pragma once

#include "link/envelope.hpp"

/// Both wrap a signed packet in a broadcast Ethernet frame, with the plainest headers there are.
namespace v2xauth::link {

Bytes geonetworking_frame(const LinkAddress& source, ByteView secured);
/// Throws Error if the PSID is too large for WSMP.
Bytes wsmp_frame(const LinkAddress& source, uint64_t psid, ByteView secured);

}  // namespace v2xauth::link

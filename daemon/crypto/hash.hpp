#pragma once

#include "base/bytes.hpp"

namespace v2xauth::crypto {

Bytes32 sha256(ByteView message);
std::array<uint8_t, 48> sha384(ByteView message);

}  // namespace v2xauth::crypto

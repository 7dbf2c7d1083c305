#pragma once

#include <optional>

#include "crypto/job.hpp"

namespace v2xauth::crypto::p256 {

/// The point with this x and this parity of y, if the curve has one.
std::optional<PublicKey> decompress(const Bytes32& x, bool y_is_odd);

}  // namespace v2xauth::crypto::p256

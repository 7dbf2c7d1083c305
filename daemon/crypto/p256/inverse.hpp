#pragma once

#include "crypto/p256/numbers.hpp"

namespace v2xauth::crypto::p256 {

/// 1 / value as a plain number, for 0 < value < modulus and a prime modulus.
U256 inverse(const U256& value, const Modulus& modulus);

}  // namespace v2xauth::crypto::p256

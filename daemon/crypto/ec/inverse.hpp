#pragma once

#include "crypto/ec/number.hpp"

namespace v2xauth::crypto::ec {

/// 1 / value as a plain number, for 0 < value < modulus and a prime modulus.
template <size_t N>
Number<N> inverse(const Number<N>& value, const Modulus<N>& modulus);

}  // namespace v2xauth::crypto::ec

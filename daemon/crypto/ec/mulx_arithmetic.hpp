#pragma once

#if defined(__x86_64__)

#include "crypto/ec/chain_arithmetic.hpp"
#include "crypto/ec/mulx_p256.hpp"

namespace v2xauth::crypto::ec {

template <const auto& M>
using MulxArithmetic = std::conditional_t<is_p256_prime(M), MulxP256, ChainArithmetic<MulxChains, M>>;

}  // namespace v2xauth::crypto::ec

#endif

#pragma once

#include <vector>

#include "crypto/job.hpp"

namespace v2xauth::gpu_check {

/// Valid signatures by `keys` keys in rotation, made without OpenSSL and without any private key: u1 and
/// u2 are chosen first, and the digest follows from them. A quarter of the keys are on brainpoolP256r1.
std::vector<crypto::EcdsaJob> synthetic_signatures(size_t count, size_t keys, uint64_t seed);

}  // namespace v2xauth::gpu_check

#pragma once

#include <memory>

#include "crypto/backend.hpp"

namespace v2xauth::cli {

/// Intel's crypto_mb, as a yardstick for P-256 and P-384. It cannot decompress a key, so it is given the keys
/// that the jobs will name in their whole form. Throws Error if `library` is not crypto_mb.
std::unique_ptr<crypto::Backend> open_crypto_mb(const std::string& library,
                                                std::span<const crypto::PublicKey> keys);

}  // namespace v2xauth::cli

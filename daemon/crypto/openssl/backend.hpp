#pragma once

#include <memory>

#include "crypto/backend.hpp"

namespace v2xauth::crypto {

/// The reference for verdicts and the baseline for speed. It keeps each key's OpenSSL context for reuse.
std::unique_ptr<Backend> make_openssl_backend();

}  // namespace v2xauth::crypto

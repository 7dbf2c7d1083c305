#pragma once

#include "crypto/keyed/jobs.hpp"

namespace v2xauth::crypto {

/// OpenSSL's big numbers and HMAC. It has no DKEMA, so that inner function is the CPU back end's.
std::unique_ptr<KeyedVerifier> make_openssl_keyed_verifier();

}  // namespace v2xauth::crypto

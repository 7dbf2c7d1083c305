#pragma once

#include "crypto/keyed_jobs.hpp"

namespace v2xauth::crypto {

/// Uses OpenSSL's big numbers and HMAC. OpenSSL has no DKEMA, so the inner hash is the CPU back end's.
std::unique_ptr<KeyedVerifier> make_openssl_keyed_verifier();

Verdict verify_with_openssl(const RareKeyJob& job);

}  // namespace v2xauth::crypto

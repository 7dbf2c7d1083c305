#pragma once

#include <memory>

#include "crypto/backend.hpp"
#include "crypto/keyed_jobs.hpp"

namespace v2xauth::crypto {

/// The reference for verdicts and the baseline for speed. It keeps each key's OpenSSL context for reuse.
std::unique_ptr<Backend> make_openssl_backend();

/// Uses OpenSSL's big numbers and HMAC. OpenSSL has no DKEMA, so the inner hash is the CPU back end's.
std::unique_ptr<KeyedVerifier> make_openssl_keyed_verifier();

Verdict verify_with_openssl(const RareKeyJob& job);

}  // namespace v2xauth::crypto

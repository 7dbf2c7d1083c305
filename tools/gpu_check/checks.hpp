#pragma once

#include <vector>

#include "crypto/job.hpp"
#include "crypto/keyed_jobs.hpp"
#include "crypto/search/searcher.hpp"
#include "crypto/signing_device.hpp"

namespace v2xauth::gpu_check {

/// Each check prints its times, and throws an Error for the first result that differs from the CPU's.
void check_keyed_verifying(crypto::KeyedVerifier& device, size_t batch);
void check_signing(crypto::SigningDevice& device, size_t batch, size_t file_bytes);
void check_search(crypto::search::Searcher& device, uint32_t tries);

/// Valid signatures by `keys` keys in rotation, made without OpenSSL and without any private key: u1 and
/// u2 are chosen first, and the digest follows from them. A quarter of the keys are on brainpoolP256r1.
std::vector<crypto::EcdsaJob> synthetic_signatures(size_t count, size_t keys, uint64_t seed);

}  // namespace v2xauth::gpu_check

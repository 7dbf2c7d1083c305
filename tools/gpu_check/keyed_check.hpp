#pragma once

#include "crypto/keyed_jobs.hpp"
#include "crypto/signing_device.hpp"
#include "crypto/search/searcher.hpp"

namespace v2xauth::gpu_check {

/// Each check prints its times, and throws an Error for the first result that differs from the CPU's.
void check_keyed_verifying(crypto::KeyedVerifier& device, size_t batch);
void check_signing(crypto::SigningDevice& device, size_t batch, size_t file_bytes);
void check_search(crypto::search::Searcher& device, uint32_t tries);

}  // namespace v2xauth::gpu_check

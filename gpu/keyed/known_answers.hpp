#pragma once

#include "crypto/keyed_jobs.hpp"

namespace v2xauth::gpu {

/// Valid sample jobs, under throw-away keys.
struct GoodKeyedJobs {
  /// One for each of rsa::key_bits.
  std::vector<crypto::RapidJob> rapid;
  std::vector<crypto::HmacJob> hmac;
  std::vector<crypto::DkemaJob> dkema;
};

const GoodKeyedJobs& good_keyed_jobs();
/// One for each of rsa::widths.
const std::vector<crypto::RsaJob>& good_rsa_jobs();

/// Verifies the sample jobs and corrupted copies of them. Throws an Error that names the first wrong answer.
void check_keyed_answers(crypto::KeyedVerifier& verifier);

}  // namespace v2xauth::gpu

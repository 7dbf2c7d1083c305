#pragma once

#include "crypto/keyed_jobs.hpp"

namespace v2xauth::gpu {

/// Jobs that are all valid, under keys that guard nothing.
struct GoodKeyedJobs {
  /// One for each of rsa::key_bits.
  std::vector<crypto::RapidJob> rapid;
  std::vector<crypto::HmacJob> hmac;
  std::vector<crypto::DkemaJob> dkema;
};

const GoodKeyedJobs& good_keyed_jobs();
/// One for each of rsa::widths.
const std::vector<crypto::RsaJob>& good_rsa_jobs();

/// Runs them, and copies that are spoiled in each way. Throws an Error that names the first wrong answer.
void check_keyed_answers(crypto::KeyedVerifier& verifier);

}  // namespace v2xauth::gpu

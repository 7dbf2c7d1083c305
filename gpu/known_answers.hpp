#pragma once

#include "crypto/backend.hpp"
#include "crypto/keyed_jobs.hpp"

namespace v2xauth::gpu {

struct KnownAnswer {
  std::string name;
  crypto::EcdsaJob job;
  crypto::Verdict verdict;
};

/// Ordinary signatures and the rare cases of the group law, good and bad.
std::vector<KnownAnswer> known_answers();

/// Verifies the known answers without tables and then with them. Throws an Error for the first wrong one.
void check_known_answers(crypto::Backend& backend);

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

#pragma once

#include "crypto/backend.hpp"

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

}  // namespace v2xauth::gpu

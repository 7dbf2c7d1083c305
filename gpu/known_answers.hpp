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

/// Runs them with keys that are new, and again once the keys have tables. Throws an Error that names the
/// first wrong answer.
void check_known_answers(crypto::Backend& backend);

}  // namespace v2xauth::gpu

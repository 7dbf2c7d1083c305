#pragma once

#include "gpu/known_answers.hpp"

namespace v2xauth::test {

/// Random, damaged and crafted signatures, each with the verdict that its construction gives it. They are
/// made with OpenSSL's arithmetic alone.
std::vector<gpu::KnownAnswer> crafted_signatures(uint64_t seed);

/// The P-256 records of NIST's SigVer file; none if the corpus is absent.
std::vector<gpu::KnownAnswer> nist_signatures();

}  // namespace v2xauth::test

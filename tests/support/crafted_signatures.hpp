#pragma once

#include "gpu/known_answers.hpp"

namespace v2xauth::test {

/// Random, damaged and crafted signatures, each with the verdict that its construction gives it. They are
/// made with OpenSSL's arithmetic alone.
std::vector<gpu::KnownAnswer> crafted_signatures(Curve curve, uint64_t seed);

/// NIST's SigVer records, and the brainpool ones from Botan; none if the corpus is absent.
std::vector<gpu::KnownAnswer> published_signatures();

}  // namespace v2xauth::test

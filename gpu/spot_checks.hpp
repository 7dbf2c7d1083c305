#pragma once

#include <memory>

#include "crypto/backend.hpp"

namespace v2xauth::gpu {

/// Mixes jobs with known answers into every batch, at random places: one or two good ones, and a spoiled copy
/// of one of the batch's own. It throws if any is answered wrongly.
///
/// That catches a kernel that has begun to accept or refuse wholesale, but not a single wrong answer.
std::unique_ptr<crypto::Backend> with_spot_checks(std::unique_ptr<crypto::Backend> device);

}  // namespace v2xauth::gpu

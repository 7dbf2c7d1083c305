#pragma once

#include <memory>

#include "crypto/backend.hpp"

namespace v2xauth::gpu {

/// Mixes jobs with known answers into every batch, at random places: one or two valid jobs, and a corrupted
/// copy of a job from the batch. verify() throws Error if the device answers any of them wrongly.
///
/// This catches a kernel that has begun to accept or refuse everything, but not a single wrong answer.
std::unique_ptr<crypto::Backend> with_spot_checks(std::unique_ptr<crypto::Backend> device);

}  // namespace v2xauth::gpu

#pragma once

#include <memory>

#include "crypto/backend.hpp"

namespace v2xauth::gpu {

/// Mixes two jobs with known answers into every batch, at random places: a good signature, and a copy of one
/// of the batch's own with another digest. It throws if either is answered wrongly.
///
/// That catches a device that has begun to accept or refuse wholesale, in the first batch in which it does.
/// It does not catch a single wrong answer.
std::unique_ptr<crypto::Backend> with_spot_checks(std::unique_ptr<crypto::Backend> device);

}  // namespace v2xauth::gpu

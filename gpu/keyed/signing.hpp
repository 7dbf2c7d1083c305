#pragma once

#include <functional>

#include "crypto/signing_device.hpp"
#include "gpu/device.hpp"

namespace v2xauth::gpu {

/// Each object that the result makes calls `open` to get its own device.
std::shared_ptr<crypto::SigningDevice> make_signing_device(std::function<std::shared_ptr<Device>()> open);

}  // namespace v2xauth::gpu

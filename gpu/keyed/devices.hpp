#pragma once

#include <functional>

#include "crypto/search/searcher.hpp"
#include "crypto/signing_device.hpp"
#include "gpu/device.hpp"

namespace v2xauth::gpu {

/// Each object that the result makes calls `open` to get its own device.
std::shared_ptr<crypto::SigningDevice> make_signing_device(std::function<std::shared_ptr<Device>()> open);

/// The device sees only public data. Throws Error if the device fails.
std::unique_ptr<crypto::search::Searcher> make_device_searcher(std::shared_ptr<Device> device);

}  // namespace v2xauth::gpu

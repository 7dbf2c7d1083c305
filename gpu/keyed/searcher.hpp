#pragma once

#include "crypto/search/searcher.hpp"
#include "gpu/device.hpp"

namespace v2xauth::gpu {

/// The device sees only public data. Throws Error if the device fails.
std::unique_ptr<crypto::search::Searcher> make_device_searcher(std::shared_ptr<Device> device);

}  // namespace v2xauth::gpu

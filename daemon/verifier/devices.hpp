#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/log_level.hpp"
#include "crypto/signing_device.hpp"
#include "gpu/device.hpp"

/// Finds this machine's cores and GPUs.
namespace v2xauth::verifier {

/// Those that this process may run on.
size_t core_count();

/// Puts a device to its use, and throws Error for one that fails its self-test.
using DeviceUse = std::function<void(std::unique_ptr<gpu::Device>)>;

/// The devices of the kind that `backend` names, or for `auto` any real GPUs. Throws Error if a named kind is
/// absent or fails its self-test.
void use_devices(const std::string& backend, const Log& log, const DeviceUse& use);

/// Null for "none". Only what is made with it finds out whether there is such a device.
std::shared_ptr<crypto::SigningDevice> signing_device(const std::string& driver);

}  // namespace v2xauth::verifier

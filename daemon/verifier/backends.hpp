#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/error.hpp"
#include "crypto/cpu_backend.hpp"
#include "crypto/signing_device.hpp"
#include "gpu/device.hpp"
#include "gpu/gpu_backend.hpp"
#include "pipeline/queue/workers.hpp"
#include "schemes/keyed/key_ring.hpp"
#include "verifier/settings.hpp"

namespace v2xauth::verifier {

/// Opens one back end for each device of `settings.backend`. Throws Error as use_devices() does.
pipeline::Backends open_device_backends(const Settings& settings,
                                        const std::optional<gpu::KeyedOptions>& keyed, const Log& log);

/// Returns null if OpenSSL is to do the CPU's work.
std::shared_ptr<crypto::CpuTables> cpu_tables_for(const Settings& settings);

/// Opens the device and CPU back ends. The CPU is used even with a named device, for the jobs that the device
/// has no kernels for and in case it fails.
pipeline::Backends open_backends(const Settings& settings, const keyed::KeyRing& keys,
                                 const std::shared_ptr<crypto::CpuTables>& tables, const Log& log);

/// Returns the number of cores that this process may run on.
size_t core_count();

/// Takes over an opened device. Throws Error if the device fails its self-test.
using DeviceUse = std::function<void(std::unique_ptr<gpu::Device>)>;

/// Calls `use` for each device of the kind that `backend` names, or for `auto` each real GPU. Throws Error if
/// a named kind is absent or fails its self-test.
void use_devices(const std::string& backend, const Log& log, const DeviceUse& use);

/// Returns null for "none". The device is opened on first use, so a missing one is reported only then.
std::shared_ptr<crypto::SigningDevice> signing_device(const std::string& driver);

}  // namespace v2xauth::verifier

#pragma once

#include "base/log_level.hpp"
#include "gpu/gpu_backend.hpp"
#include "pipeline/queue/workers.hpp"
#include "schemes/keyed/key_ring.hpp"
#include "verifier/settings.hpp"

namespace v2xauth::verifier {

/// Opens one back end for each device of `settings.backend`. Throws Error as use_devices() does.
pipeline::Backends open_device_backends(const Settings& settings,
                                        const std::optional<gpu::KeyedOptions>& keyed, const Log& log);

/// Opens the device and CPU back ends. The CPU is used even with a named device, for the jobs that the device
/// has no kernels for and in case it fails.
pipeline::Backends open_backends(const Settings& settings, const keyed::KeyRing& keys, const Log& log);

}  // namespace v2xauth::verifier

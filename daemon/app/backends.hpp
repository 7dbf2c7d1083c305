#pragma once

#include "app/config/config.hpp"
#include "gpu/gpu_backend.hpp"
#include "pipeline/queue/workers.hpp"

namespace v2xauth::app {

/// One for each device of `config.backend`. Throws Error as use_devices() does.
pipeline::Backends open_device_backends(const Config& config, const std::optional<gpu::KeyedOptions>& keyed);

/// Those, and the CPU's. The CPU's are there beside a named device too, for what it has no kernels for and in
/// case it fails.
pipeline::Backends open_backends(const Config& config, bool has_deadlines, const keyed::KeyRing& keys);

}  // namespace v2xauth::app

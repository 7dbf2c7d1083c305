#pragma once

#include "app/config.hpp"
#include "pipeline/workers.hpp"

namespace v2xauth::app {

/// The devices of the kind that `config.backend` names, or for `auto` any real GPUs. Throws Error if a named
/// kind is absent or fails its self-test.
pipeline::Backends open_device_backends(const Config& config);

/// Those, and the CPU's. The CPU's are there beside a named device too, for what it has no kernels for and in
/// case it fails.
pipeline::Backends open_backends(const Config& config, bool has_deadlines);

}  // namespace v2xauth::app

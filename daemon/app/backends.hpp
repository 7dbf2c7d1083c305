#pragma once

#include "app/config.hpp"
#include "pipeline/workers.hpp"

namespace v2xauth::app {

/// The back end for the device that `config.backend` names, or for `auto` that of a real GPU. Null if it
/// names none, or `auto` finds none. Throws Error if a named device is absent or fails its self-test.
std::unique_ptr<crypto::Backend> open_device_backend(const Config& config);

/// The worker threads for `config.backend`.
/// The CPU's are there beside a named device too, for what it has no kernels for and in case it fails.
pipeline::Backends open_backends(const Config& config, bool has_deadlines);

}  // namespace v2xauth::app

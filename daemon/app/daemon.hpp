#pragma once

#include "app/config/config.hpp"

namespace v2xauth::app {

/// Throws Error for what would stop the daemon from starting, short of opening a socket or a device.
void check_daemon_config(const ConfigFlags& flags);

/// Serves until SIGTERM or SIGINT, then settles what is in flight. Call it before any thread is started.
void run_daemon(const ConfigFlags& flags);

}  // namespace v2xauth::app

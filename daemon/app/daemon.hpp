#pragma once

#include "app/config/config.hpp"

namespace v2xauth::app {

/// Throws Error for a mistake that would stop the daemon from starting or from signing. Opens no socket or
/// GPU. Returns what else is worth saying.
std::vector<std::string> check_daemon_config(const ConfigFlags& flags);

/// Serves until SIGTERM or SIGINT, then finishes the frames in flight. Call it before any thread starts.
void run_daemon(const ConfigFlags& flags);

}  // namespace v2xauth::app

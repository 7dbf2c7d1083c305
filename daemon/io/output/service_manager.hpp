#pragma once

#include <string>

#include "base/time.hpp"

/// What the daemon tells systemd. Without it, none of this does anything.
namespace v2xauth::io::service_manager {

void say_ready();
void say_stopping();
/// One line for `systemctl status`.
void say_status(std::string_view status);
void say_alive();
/// How long it waits for say_alive(); absent without a watchdog.
std::optional<Microseconds> watchdog_time();

}  // namespace v2xauth::io::service_manager

#include "io/output/service_manager.hpp"

#include <systemd/sd-daemon.h>

#include "base/text.hpp"

namespace v2xauth::io::service_manager {

void say_ready() { sd_notify(0, "READY=1"); }
void say_stopping() { sd_notify(0, "STOPPING=1"); }
void say_status(std::string_view status) { sd_notify(0, ("STATUS=" + printable(status)).c_str()); }
void say_alive() { sd_notify(0, "WATCHDOG=1"); }

std::optional<Microseconds> watchdog_time() {
  uint64_t microseconds = 0;
  if (sd_watchdog_enabled(0, &microseconds) <= 0) return std::nullopt;
  return Microseconds(microseconds);
}

}  // namespace v2xauth::io::service_manager

#include "base/text.hpp"
#include "io/log.hpp"
#include "io/socket/daemon_client.hpp"
#include "tools/cli/common/commands.hpp"
#include "tools/cli/common/output.hpp"

namespace v2xauth::cli {

int reload(const ReloadOptions& options) {
  const v1::Reloaded verdict =
      io::DaemonClient(options.control.empty() ? app::control_socket_beside(options.socket) : options.control)
          .reload();
  for (const std::string& warning : verdict.warnings()) io::log::warning(warning);
  for (const std::string& problem : verdict.problems()) io::log::error(problem);
  if (!verdict.applied()) {
    io::log::error(verdict.summary());
    return 1;
  }
  print(printable(verdict.summary()) + '\n');
  return 0;
}

}  // namespace v2xauth::cli

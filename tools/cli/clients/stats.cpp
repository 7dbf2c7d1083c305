#include "io/output/statistics_forms.hpp"
#include "io/socket/daemon_client.hpp"
#include "tools/cli/common/commands.hpp"
#include "tools/cli/common/output.hpp"

namespace v2xauth::cli {

int stats(const StatsOptions& options) {
  const v1::Statistics statistics = io::DaemonClient(options.socket).statistics();
  print(options.json ? io::statistics_json(statistics)
                     : io::periods_table(statistics) + '\n' + io::parts_table(statistics, wall_now()));
  return 0;
}

}  // namespace v2xauth::cli

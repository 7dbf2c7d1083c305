#include <fmt/format.h>
#include <unistd.h>

#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/output/statistics_forms.hpp"
#include "io/socket/daemon_client.hpp"
#include "io/socket/protobuf_forms.hpp"
#include "tools/cli/common/commands.hpp"
#include "tools/cli/common/output.hpp"
#include "tools/cli/common/stop_signal.hpp"
#include "tools/cli/common/terminal.hpp"

namespace v2xauth::cli {
namespace {

using namespace std::chrono_literals;

/// Decided by the locale's name, since small devices seldom have the locale installed.
bool shows_utf8() {
  for (const char* variable : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    const char* const value = secure_getenv(variable);
    if (value != nullptr && *value != '\0') return strcasestr(value, "utf") != nullptr;
  }
  return false;
}

/// One bar for each second, with the highest value at full height. Only zero is blank.
template <class Value>
std::string history_row(std::string_view label, const v1::Service& service, int seconds,
                        const Value& value_of) {
  using Bars = std::array<std::string_view, 9>;
  static const Bars bars = shows_utf8() ? Bars{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}
                                        : Bars{" ", ".", ":", "-", "=", "+", "*", "%", "#"};
  std::vector<double> values;
  for (int i = service.history_size() - seconds; i < service.history_size(); ++i)
    values.push_back(i >= 0 ? static_cast<double>(value_of(service.history(i))) : 0);
  const double peak = std::ranges::max(values);
  std::string row = fmt::format("{:<11}|", label);
  for (const double value : values)
    row += bars.at(value > 0 ? static_cast<size_t>(std::ceil(value / peak * (bars.size() - 1))) : 0);
  return row + fmt::format("| {:.{}f}\n", peak, peak == std::floor(peak) ? 0 : 1);
}

std::string view_of(const std::string& socket, const v1::Statistics& statistics, size_t columns) {
  using Second = const v1::Second&;
  const v1::Service& service = statistics.service();
  const WallTime now = wall_now();
  constexpr int beside_bars = 20;
  const int seconds = std::clamp(static_cast<int>(columns) - beside_bars, 10, 60);
  const auto troubled = std::ranges::count_if(
      statistics.senders(), [](const v1::Sender& sender) { return !sender.trouble().empty(); });
  const std::string units =
      statistics.senders().empty()
          ? ""
          : fmt::format("; {}, {} with trouble", counted(statistics.senders_size(), "unit"), troubled);
  return fmt::format("v2xauthd on {}, up {}{}\n", printable(socket),
                     io::rough_duration(now - io::time_from_protobuf(service.start_time())), units) +
         io::senders_table(statistics, now, columns) + '\n' +
         fmt::format("{:<12}{:<{}}now  peak\n", "", fmt::format("-{} s", seconds), seconds - 3) +
         history_row("verified/s", service, seconds, [](Second s) { return s.verified(); }) +
         history_row("refused/s", service, seconds,
                     [](Second s) { return s.offered() - s.verified() - s.lost(); }) +
         history_row("lost/s", service, seconds, [](Second s) { return s.lost(); }) +
         history_row("p99, ms", service, seconds, [](Second s) { return 1000 * s.latency_p99_seconds(); }) +
         '\n' + io::periods_table(statistics) + '\n' + io::parts_table(statistics, now);
}

}  // namespace

int top(const TopOptions& options) {
  std::optional<io::DaemonClient> daemon(options.socket);
  const char* const kind = secure_getenv("TERM");
  if (options.once || isatty(STDOUT_FILENO) == 0 || (kind != nullptr && std::string_view(kind) == "dumb")) {
    print(view_of(options.socket, daemon->statistics(), Terminal::columns()));
    return 0;
  }
  const StopSignal stop;
  Terminal terminal;
  do {
    std::string view;
    try {
      if (!daemon) daemon.emplace(options.socket);
      view = view_of(options.socket, daemon->statistics(), Terminal::columns());
    } catch (const Error& error) {
      daemon.reset();
      view = printable(error.what()) + "\nTrying again each second; q ends this.\n";
    }
    terminal.show(view);
  } while (terminal.wait(1s) && !stop);
  return 0;
}

int stats(const StatsOptions& options) {
  const v1::Statistics statistics = io::DaemonClient(options.socket).statistics();
  const std::string units = options.json || statistics.senders().empty()
                                ? ""
                                : '\n' + io::senders_table(statistics, wall_now(), Terminal::columns());
  print(options.json
            ? io::statistics_json(statistics)
            : io::periods_table(statistics) + '\n' + io::parts_table(statistics, wall_now()) + units);
  return 0;
}

}  // namespace v2xauth::cli

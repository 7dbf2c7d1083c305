#include "app/config/command_line.hpp"
#include "app/config/settings_table.hpp"
#include "app/daemon.hpp"
#include "base/memory/heap.hpp"
#include "base/text.hpp"

namespace v2xauth::app {
namespace {

void describe(CLI::App& program, ConfigFlags& flags, bool& check_only) {
  program.description(
      "Verifies signed V2X and SEND messages from the network, and hands those that pass to applications.");
  for (const io::InputKind& kind : io::input_kinds()) {
    program.add_option(kind.flag, flags.inputs[kind.setting], kind.help + "; may be repeated")
        ->type_name(kind.value_name)
        ->allow_extra_args(false);
  }
  program
      .add_option("--socket", flags.socket,
                  std::string("Where clients connect (default: ") + default_socket + ")")
      ->type_name("PATH");
  program
      .add_option("--control", flags.control,
                  "Where reloads are asked for (default: the socket's path and .control)")
      ->type_name("PATH");
  program
      .add_option(
          "--state", flags.state_directory,
          "What a restart must not forget (default: $STATE_DIRECTORY, or the socket's path and .state)")
      ->type_name("DIR");
  program
      .add_option("--metrics", flags.metrics,
                  std::string("Serve Prometheus here, or off (default: ") + default_metrics + ")")
      ->type_name("ADDRESS:PORT");
  add_verification_flags(program, flags, "now (default), or for recordings message or an ISO 8601 time");
  program
      .add_option("--expiry-ms", flags.expiry_ms,
                  "Deliver nothing later than this after reception (default: 100)")
      ->type_name("MS")
      ->transform(number_between(least_expiry_ms, most_expiry_ms));
  program.add_flag("--check-config", check_only,
                   "Check the configuration, trust directory and keys, and exit");
  add_printing_flag(program, "--settings-table", settings_table);  // For tools/reference.
  program.footer(
      "SIGHUP reloads configuration, trust and keys. SIGTERM settles the frames in flight, and then "
      "exits.\n\n"
      "Examples:\n"
      "  v2xauthd --interface wlan0 --trust /etc/v2xauth/trust\n"
      "  v2xauthd --udp 127.0.0.1:9000 --trust road/trust --socket /tmp/v2x.sock\n"
      "  v2xauthd --udp 239.118.122.97:8947@eth0/ethernet --trust /etc/v2xauth/trust\n"
      "  v2xauthd --config /etc/v2xauth/v2xauth.toml --check-config");
}

int run(const ConfigFlags& flags, bool check_only) {
  if (check_only) {
    const std::vector<std::string> remarks = check_daemon_config(flags);
    std::cout << "The configuration is valid.\n";
    for (const std::string& remark : remarks) std::cout << "Note: " << printable(remark) << ".\n";
  } else {
    run_daemon(flags);
  }
  return 0;
}

}  // namespace
}  // namespace v2xauth::app

int main(int argc, char** argv) {
  using namespace v2xauth::app;
  v2xauth::use_one_heap();
  ConfigFlags flags;
  bool check_only = false;
  const int status = run_program(
      "v2xauthd", argc, argv, [&](CLI::App& program) { describe(program, flags, check_only); },
      [&] { return run(flags, check_only); });
  return v2xauth::io::log::finish(status);
}

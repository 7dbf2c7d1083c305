#include "tools/cli/cga/cga_flags.hpp"
#include "tools/cli/clients/daemon_flags.hpp"
#include "tools/cli/common/commands.hpp"
#include "tools/cli/files/file_flags.hpp"
#include "tools/cli/pki/pki_flags.hpp"
#include "tools/cli/traffic/traffic_flags.hpp"
#include "tools/cli/trust/trust_flags.hpp"

namespace v2xauth::cli {
namespace {

void describe(CLI::App& program, Action& chosen) {
  program.description(
      "Verifies and signs V2X traffic in files, talks to v2xauthd, and makes traffic to test with.");
  program.require_subcommand(0, 1);
  add_command(program, chosen, "verify", describe_verify, verify);
  add_command(program, chosen, "sign", describe_sign, sign);
  add_command(program, chosen, "inspect", describe_inspect, inspect);
  add_command(program, chosen, "listen", describe_listen, listen);
  add_command(program, chosen, "stats", describe_stats, stats);
  add_command(program, chosen, "top", describe_top, top);
  add_command(program, chosen, "journal", describe_journal, journal);
  add_command(program, chosen, "reload", describe_reload, reload);
  add_command(program, chosen, "mqtt", describe_mqtt, mqtt);
  add_command(program, chosen, "generate", describe_generate, generate);
  add_command(program, chosen, "replay", describe_replay, replay);
  add_trust_commands(program, chosen);
  add_pki_commands(program, chosen);
  add_cga_commands(program, chosen);
  add_command(program, chosen, "bench", describe_bench, bench);
  program.footer(
      "Examples:\n"
      "  v2xauth generate --out road --forged 0.01\n"
      "  v2xauth verify road/traffic.pcap --trust road/trust\n"
      "  v2xauth verify --help");
}

}  // namespace
}  // namespace v2xauth::cli

int main(int argc, char** argv) {
  using namespace v2xauth;
  cli::Action chosen = []() -> int {
    throw Error(
        "name a subcommand: verify, sign, inspect, listen, stats, top, journal, reload, mqtt, generate, "
        "replay, trust, pki, cga or bench (see --help)");
  };
  return app::run_program(
      "v2xauth", argc, argv, [&](CLI::App& program) { cli::describe(program, chosen); },
      [&] { return chosen(); });
}

#pragma once

#include "tools/cli/common/command_flags.hpp"
#include "tools/cli/trust/trust.hpp"

/// The flags of `v2xauth trust`. Only main.cpp includes this.
namespace v2xauth::cli {

inline void add_directory_flags(CLI::App& command, TrustOptions& options) {
  command.add_option("--trust", options.config.trust_directory, "The trust directory")->type_name("DIR");
  command
      .add_option("--config", options.config.file, "A TOML file, for its [trust] section; flags override it")
      ->type_name("FILE");
}

inline CLI::Option* add_download_flags(CLI::App& command, TrustOptions& options) {
  command.add_option("--series", options.series, "Of the US electors' list (default: 0348000000000000)")
      ->type_name("HEX");
  add_number(command, "--timeout-ms", options.timeout_ms,
             "The longest that one download may take (default: 30000)", 100, 3'600'000);
  return command
      .add_option("--from", options.addresses,
                  "Where a European manager publishes, or a US registration authority; may be repeated")
      ->type_name("URL");
}

inline void describe_trust_init(CLI::App& command, TrustInitOptions& options) {
  command.description("Get a first anchor: a European manager's certificate, or the US electors'");
  add_directory_flags(command, options);
  CLI::Option* const from = add_download_flags(command, options);
  command.add_option("--level", options.level, "Of the European list: L0 for tests, L1 or L2 for production")
      ->type_name("L")
      ->transform(CLI::IsMember({"L0", "L1", "L2"}, CLI::ignore_case).description(""))
      ->excludes(from);
  command.add_option("--list", options.list, "Take it from a manager's or the electors' list")
      ->type_name("FILE")
      ->excludes("--level");
  command
      .add_option(
          "--fingerprint", options.fingerprints,
          "A certificate's SHA-384, SHA-256 or HashedId8, from its owner; once for each elector. Without "
          "it, you are asked")
      ->type_name("HEX");
  command.footer(
      "Exits 0 if the anchor is kept, 1 if it is not confirmed, and 2 if it cannot do its job.\n\n"
      "Examples:\n  v2xauth trust init --trust trust/ --level L2\n"
      "  v2xauth trust init --trust trust/ --from https://ra.example.com");
}

inline void describe_trust_update(CLI::App& command, TrustUpdateOptions& options) {
  command.description(
      "Fetch the current lists and authorities for the managers or electors in the directory");
  add_directory_flags(command, options);
  add_download_flags(command, options);
  command.add_flag("--progress", options.progress, "Show progress even if standard error is not a terminal");
  command.footer(
      "Exits 0 if it got everything, 1 if it could not get some list, and 2 if it cannot do its job.\n\n"
      "Example:\n  v2xauth trust update --trust trust/");
}

inline void describe_trust_status(CLI::App& command, TrustStatusOptions& options) {
  command.description("Show the managers or electors, roots, authorities and lists, and what ends soon");
  add_directory_flags(command, options);
  command.add_flag("--json", options.json, "Print one JSON object");
  command.footer("Example:\n  v2xauth trust status --trust trust/");
}

inline void add_trust_commands(CLI::App& program, Action& chosen) {
  CLI::App& trust = *program.add_subcommand("trust", "Set up the trust directory, and keep it current");
  trust.require_subcommand(1);
  add_command(trust, chosen, "init", describe_trust_init, init_trust);
  add_command(trust, chosen, "update", describe_trust_update, update_trust);
  add_command(trust, chosen, "status", describe_trust_status, show_trust);
  trust.footer(
      "Example:\n  v2xauth trust init --trust trust/ --level L2\n  v2xauth trust update --trust trust/\n"
      "  v2xauth trust status --trust trust/");
}

}  // namespace v2xauth::cli

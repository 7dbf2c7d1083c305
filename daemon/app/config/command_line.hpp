#pragma once

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include "app/config/config_file.hpp"
#include "app/config/self_description.hpp"
#include "base/limits.hpp"
#include "io/log.hpp"

/// The flags and error handling that v2xauthd and v2xauth share.
namespace v2xauth::app {

/// The exit status when the program could not do its job.
constexpr int exit_trouble = 2;

/// Unlike CLI::Range, this refuses "nan", and a negative number for an unsigned option. As a transform, it
/// drops leading zeros, after which CLI11 would read the number as octal.
inline CLI::Validator number_between(double least, double most) {
  const auto check = [=](std::string& text) -> std::string {
    while (text.size() > 1 && text[0] == '0' && text[1] >= '0' && text[1] <= '9') text.erase(0, 1);
    char* end = nullptr;
    const double value = std::strtod(text.c_str(), &end);
    if (!text.empty() && *end == '\0' && value >= least && value <= most) return {};
    return fmt::format("\"{}\" is not a number from {:.15g} to {:.15g}", text, least, most);
  };
  return {check, ""};
}

inline CLI::Option* add_backend_flag(CLI::App& command, std::optional<std::string>& backend) {
  return command
      .add_option("--backend", backend,
                  "auto (the CPU with any real GPU; the default), cpu, cuda, opencl or openssl")
      ->type_name("B")
      ->transform(CLI::IsMember(std::vector<std::string>(verifier::backend_names.begin(),
                                                         verifier::backend_names.end()),
                                CLI::ignore_case)
                      .description(""));
}

inline void add_verification_flags(CLI::App& command, ConfigFlags& flags, const std::string& clock_help) {
  command.add_option("--config", flags.file, "A TOML file; flags override it")->type_name("FILE");
  command.add_option("--trust", flags.trust_directory, "Certificates, revocation lists and trust lists")
      ->type_name("DIR");
  command
      .add_option("--key", flags.keys,
                  "A key from `v2xauth pki rapid`, `member` or `dkema`, and the PSIDs that it may speak for; "
                  "may be repeated")
      ->type_name("FILE:PSID,...")
      ->allow_extra_args(false);
  command
      .add_option("--country", flags.countries,
                  "Where the site is, for messages without a position: a name, ISO code or M49 number; may "
                  "be repeated")
      ->type_name("NAME")
      ->allow_extra_args(false);
  command.add_option("--clock", flags.clock, clock_help)->type_name("C");
  command
      .add_option("--clock-offset-ms", flags.clock_offset_ms,
                  "Added to the clock: -5000 suits senders that are 5 s behind")
      ->type_name("MS")
      ->transform(number_between(-a_year_ms, a_year_ms));
  command.add_flag("--no-send", flags.no_send, "Ignore Neighbor Discovery, secured or not");
  add_backend_flag(command, flags.backend);
  command
      .add_option("--threads", flags.threads,
                  "Workers beside the main thread (default: the cores less one, up to 15)")
      ->type_name("N")
      ->transform(number_between(0, limits::threads));
}

/// Parses the command line, calls `run`, and turns what goes wrong into a message and an exit status.
template <class Describe, class Run>
int run_program(const char* name, int argc, char** argv, const Describe& describe, const Run& run) noexcept {
  try {
    io::log::start_for_command(name);
    CLI::App program("", name);
    program.set_version_flag("--version", std::string(name) + " " V2XAUTH_VERSION);
    describe(program);
    add_self_description_flags(program);
    try {
      program.parse(argc, argv);
    } catch (const CLI::Success& help_or_version) {
      return program.exit(help_or_version);
    } catch (const CLI::ParseError& error) {
      throw Error(std::string(error.what()) + " (see --help)");
    }
    return run();
  } catch (const ConfigErrors& errors) {
    for (const std::string& mistake : errors.mistakes()) io::log::error(mistake);
  } catch (const std::exception& error) {
    io::log::error(error.what());
  }
  return exit_trouble;
}

}  // namespace v2xauth::app

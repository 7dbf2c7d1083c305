#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>

#include "app/config/config.hpp"
#include "verifier/verifier.hpp"

/// A program's manual page and bash completion, made from the same declarations as its --help.
namespace v2xauth::app {

/// Calls `visit` with the command and each subcommand, and with a full name such as "v2xauth pki root".
inline void for_each_command(const CLI::App& command, const std::string& path,
                             const std::function<void(const CLI::App&, const std::string&)>& visit) {
  visit(command, path);
  for (const CLI::App* below : command.get_subcommands({}))
    for_each_command(*below, path + ' ' + below->get_name(), visit);
}

inline std::vector<const CLI::Option*> shown_options(const CLI::App& command) {
  return command.get_options([](const CLI::Option* option) { return !option->get_group().empty(); });
}

inline std::string roff(const std::string& text) {
  std::string escaped = "\\&";
  for (const char letter : text)
    escaped += letter == '-'    ? "\\-"
               : letter == '\\' ? "\\e"
               : letter == '\'' ? "\\(aq"
                                : std::string(1, letter);
  return escaped;
}

inline std::string manual_section(const CLI::App& command) {
  std::string page;
  for (const CLI::Option* option : shown_options(command)) {
    if (option == command.get_help_ptr() && command.get_parent() != nullptr) continue;
    const bool has_value = option->get_expected_min() > 0 && !option->get_positional();
    const std::string type = option->get_type_name();
    const std::string standard = option->get_default_str();
    page += ".TP\n\\fB" + roff(option->get_name()) + "\\fR" +
            (has_value ? " \\fI" + roff(type.substr(0, type.find_last_not_of(':') + 1)) + "\\fR\n" : "\n") +
            roff(option->get_description() +
                 (has_value && !standard.empty() ? " (default: " + standard + ")" : "")) +
            '\n';
  }
  std::istringstream footer(command.get_footer());
  for (std::string line; std::getline(footer, line);) {
    if (!line.empty())
      page += (line[0] == ' ' ? ".IP \"\" 4\n" + roff(line.substr(2)) : ".PP\n" + roff(line)) + '\n';
  }
  return page;
}

inline std::string manual_page(const CLI::App& program) {
  const std::string& name = program.get_name();
  const bool is_daemon = program.get_subcommands({}).empty();
  std::string page =
      ".TH " + name + (is_daemon ? " 8" : " 1") + " \"\" \"v2xauth " V2XAUTH_VERSION "\"\n.nh\n.ad l\n";
  page += ".SH NAME\n" + name + " \\- " + roff(program.get_description()) + "\n.SH SYNOPSIS\n.B " + name +
          (is_daemon ? "" : "\n.I COMMAND") + "\n[\\fIOPTION\\fR]...\n.SH OPTIONS\n";
  for_each_command(program, name, [&](const CLI::App& command, const std::string& path) {
    if (&command != &program) page += ".SS " + path + '\n' + roff(command.get_description()) + ".\n";
    page += manual_section(command);
    if (&command == &program && !is_daemon) page += ".SH COMMANDS\n";
  });
  return page +
         ".SH EXIT STATUS\n2 means that it could not do its job; standard error then says why.\n.SH SEE "
         "ALSO\n" +
         (is_daemon ? ".BR v2xauth (1),\n" : ".BR v2xauthd (8),\n") +
         ".BR v2xauth.toml (5),\nand the manual in share/doc/v2xauth.\n";
}

/// Where the script offers no completion, bash offers file names.
inline std::string bash_completion(const CLI::App& program) {
  const std::string& name = program.get_name();
  std::string flags_by_command;
  std::string commands_by_command;
  for_each_command(program, name, [&](const CLI::App& command, const std::string& path) {
    std::string flags;
    std::string commands;
    for (const CLI::Option* option : shown_options(command))
      flags += option->get_positional() ? "" : ' ' + option->get_name();
    for (const CLI::App* below : command.get_subcommands({})) commands += ' ' + below->get_name();
    flags_by_command += "    ['" + path + "']='" + flags + "'\n";
    commands_by_command += "    ['" + path + "']='" + commands + "'\n";
  });
  return "# shellcheck shell=bash\n_" + name + "() {\n  local -A flags=(\n" + flags_by_command +
         "  ) commands=(\n" + commands_by_command + "  )\n  local command=" + name +
         R"( typed=${COMP_WORDS[COMP_CWORD]} word choices
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ -z ${flags["$command $word"]-} ]] || command+=" $word"
  done
  choices=${commands[$command]}
  [[ $typed != -* ]] || choices=${flags[$command]}
  case ${COMP_WORDS[COMP_CWORD - 1]} in
    --backend) choices=')" +
         fmt::to_string(fmt::join(verifier::backend_names, " ")) + R"(' ;;
    --clock) choices='capture message now' ;;
    --interface) choices=$(ls /sys/class/net 2>/dev/null) ;;
    --scheme) choices=')" +
         fmt::to_string(fmt::join(verifier::scheme_names(), " ")) + R"(' ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$typed")
}
complete -o default -F _)" +
         name + ' ' + name + '\n';
}

/// Adds a flag that prints a text and exits. --help does not list it.
inline void add_printing_flag(CLI::App& program, const std::string& flag, std::function<std::string()> text) {
  const auto print = [text = std::move(text)] {
    std::cout << text();
    throw CLI::Success();
  };
  program.add_flag_callback(flag, print)->group("");
}

/// Adds the flags that the build uses to generate the manual page and the completion.
inline void add_self_description_flags(CLI::App& program) {
  add_printing_flag(program, "--manual-page", [&program] { return manual_page(program); });
  add_printing_flag(program, "--bash-completion", [&program] { return bash_completion(program); });
}

}  // namespace v2xauth::app

#pragma once

#include "app/config/command_line.hpp"
#include "base/text.hpp"
#include "crypto/curve.hpp"

/// Helpers for declaring the subcommands' flags.
namespace v2xauth::cli {

using app::number_between;
using Action = std::function<int()>;

/// Adds a subcommand, whose options `describe` binds, and which sets `chosen` if it is named.
template <class Options>
void add_command(CLI::App& program, Action& chosen, const char* name, void (*describe)(CLI::App&, Options&),
                 int (*run)(const Options&)) {
  const auto options = std::make_shared<Options>();
  CLI::App& command = *program.add_subcommand(name);
  describe(command, *options);
  command.callback([&chosen, options, run] { chosen = [options, run] { return run(*options); }; });
}

template <class Number>
CLI::Option* add_number(CLI::App& command, const char* name, Number& value, const char* help, double least,
                        double most) {
  return command.add_option(name, value, help)->type_name("N")->transform(number_between(least, most));
}

/// Takes the names that the standards and OpenSSL use, in either case.
inline CLI::Option* add_curve_flag(CLI::App& command, std::optional<Curve>& curve, const std::string& note) {
  std::string choices;
  for (const CurveFacts& facts : curve_table)
    choices.append(choices.empty() ? "" : &facts == &curve_table.back() ? " or " : ", ").append(facts.name);
  const auto choose = [&curve, choices](const std::string& text) {
    const auto plain = [](std::string_view name) {
      std::string kept;
      for (const unsigned char letter : name) {
        if (std::isalnum(letter) != 0) kept += static_cast<char>(std::tolower(letter));
      }
      return kept;
    };
    for (const CurveFacts& facts : curve_table) {
      if (plain(text) == plain(facts.name) ||
          (!facts.other_names.empty() && std::ranges::count(split(facts.other_names, ','), plain(text)) > 0))
        return void(curve = facts.curve);
    }
    throw Error("--curve: \"" + text + "\" is not " + choices);
  };
  return command.add_option_function<std::string>("--curve", choose, choices + " " + note)->type_name("C");
}

}  // namespace v2xauth::cli

#pragma once

#include "app/config/command_line.hpp"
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
  const auto choose = [&curve](const std::string& text) {
    static const std::map<std::string, Curve> names = {{"p256", Curve::nist_p256},
                                                       {"nistp256", Curve::nist_p256},
                                                       {"prime256v1", Curve::nist_p256},
                                                       {"secp256r1", Curve::nist_p256},
                                                       {"p384", Curve::nist_p384},
                                                       {"nistp384", Curve::nist_p384},
                                                       {"secp384r1", Curve::nist_p384},
                                                       {"brainpoolp256r1", Curve::brainpool_p256r1},
                                                       {"brainpoolp384r1", Curve::brainpool_p384r1}};
    std::string name;
    for (const unsigned char letter : text) {
      if (std::isalnum(letter) != 0) name += static_cast<char>(std::tolower(letter));
    }
    const auto found = names.find(name);
    if (found == names.end())
      throw Error("--curve: \"" + text + "\" is not P-256, brainpoolP256r1, brainpoolP384r1 or P-384");
    curve = found->second;
  };
  return command
      .add_option_function<std::string>("--curve", choose,
                                        "P-256, brainpoolP256r1, brainpoolP384r1 or P-384 " + note)
      ->type_name("C");
}

}  // namespace v2xauth::cli

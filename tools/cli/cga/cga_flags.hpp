#pragma once

#include "crypto/openssl/key_pair.hpp"
#include "schemes/send/cga.hpp"
#include "tools/cli/cga/cga.hpp"
#include "tools/cli/common/command_flags.hpp"

/// The flags of the subcommands in cga.hpp. Only main.cpp includes this.
namespace v2xauth::cli {

/// Takes "SHA-256" for "sha256", and "P-256" for "p256".
template <size_t Count>
CLI::Validator one_of(const std::array<std::string_view, Count>& names) {
  const auto plain = [](std::string text) {
    std::erase_if(text, [](unsigned char letter) { return std::isalnum(letter) == 0; });
    return CLI::ignore_case(std::move(text));
  };
  return CLI::IsMember(std::vector<std::string>(names.begin(), names.end()), plain).description("");
}

template <class Text>
void add_hash_flag(CLI::App& command, Text& hash) {
  command.add_option("--hash", hash, "sha1 (the default), or the non-standard sha256 or sha512")
      ->type_name("H")
      ->transform(one_of(send::cga::hash_names));
}

inline void add_prefix_flag(CLI::App& command, std::string& prefix) {
  command.add_option("--prefix", prefix, "The subnet, such as fe80::/64")->type_name("P/64")->required();
}

inline void add_cga_output_flags(CLI::App& command, CgaOutput& output, bool is_new = true) {
  if (is_new)
    command.add_option("--out", output.file, "Also save the address and its parameters")->type_name("FILE");
  command.add_flag("--json", output.json, "Print one JSON object");
}

inline void add_cga_input_flags(CLI::App& command, CgaInput& input) {
  CLI::Option* file =
      command.add_option("FILE", input.file, "From cga generate; - is standard input")->type_name("");
  command.add_option("--address", input.address, "In place of FILE")->type_name("A")->excludes(file);
  command.add_option("--parameters", input.parameters, "With --address: in hex, or a file of them")
      ->type_name("P")
      ->excludes(file);
  add_hash_flag(command, input.hash);
}

inline void describe_cga_generate(CLI::App& command, CgaGenerateOptions& options) {
  command.description("Search for a modifier, and print the address and its parameters");
  add_prefix_flag(command, options.prefix);
  add_number(command, "--sec", options.sec, "0, 1 or 2. Each step takes 65,536 times the work", 0,
             send::cga::highest_sec)
      ->capture_default_str();
  command
      .add_option("--key", options.key,
                  "A private or public key in PEM or DER; it is created if there is none")
      ->type_name("FILE")
      ->required();
  command
      .add_option("--key-type", options.key_type,
                  "Of a new key: rsa2048 (the default), rsa1024, rsa3072, rsa4096, p256, p384 or p521")
      ->type_name("T")
      ->transform(one_of(crypto::KeyPair::type_names));
  add_hash_flag(command, options.hash);
  command.add_option("--modifier", options.modifier, "Where the search starts (default: at random)")
      ->type_name("HEX");
  app::add_backend_flag(command, options.backend);
  add_number(command, "--threads", options.threads,
             "On the CPU (default: every core, but none beside a named device)", 0, limits::threads);
  command
      .add_option("--state", options.state, "Where an unfinished search is kept (default: beside the key)")
      ->type_name("FILE");
  command.add_flag("--progress", options.progress, "Show progress even if standard error is not a terminal");
  add_cga_output_flags(command, options.output);
  command.footer(
      "After an interruption, the same command goes on where it stopped.\n\nExample:\n"
      "  v2xauth cga generate --prefix fe80::/64 --sec 1 --key host.key --out host.cga");
}

inline void describe_cga_verify(CLI::App& command, CgaOptions& options) {
  command.description("Check that an address belongs to its parameters");
  add_cga_input_flags(command, options.input);
  add_cga_output_flags(command, options.output, false);
  command.footer(
      "Exits 0 if it does, 1 if not, and 2 if it cannot do its job.\n\nExample:\n  v2xauth cga verify "
      "host.cga");
}

inline void describe_cga_renumber(CLI::App& command, CgaOptions& options) {
  command.description("Give the same key an address in another subnet, without a new search");
  add_cga_input_flags(command, options.input);
  add_prefix_flag(command, options.prefix);
  add_cga_output_flags(command, options.output);
  command.footer("Example:\n  v2xauth cga renumber host.cga --prefix 2001:db8::/64 --out global.cga");
}

inline void describe_cga_assign(CLI::App& command, CgaOptions& options) {
  command.description("Add the address to an interface, raising the collision count if it is taken");
  add_cga_input_flags(command, options.input);
  command.add_option("--interface", options.interface, "It must be up")->type_name("NAME")->required();
  add_cga_output_flags(command, options.output);
  command.footer(
      "Exits 0 with the address that it has added, 1 if all three are taken, and 2 if it cannot do its "
      "job.\n\n"
      "Example:\n  sudo v2xauth cga assign host.cga --interface eth0 --out host.cga");
}

inline void add_cga_commands(CLI::App& program, Action& chosen) {
  CLI::App& cga =
      *program.add_subcommand("cga", "Make, check and assign Cryptographically Generated Addresses");
  cga.require_subcommand(1);
  add_command(cga, chosen, "generate", describe_cga_generate, generate_cga);
  add_command(cga, chosen, "verify", describe_cga_verify, verify_cga);
  add_command(cga, chosen, "renumber", describe_cga_renumber, renumber_cga);
  add_command(cga, chosen, "assign", describe_cga_assign, assign_cga);
  cga.footer(
      "Example:\n"
      "  v2xauth cga generate --prefix fe80::/64 --sec 1 --key host.key --out host.cga\n"
      "  v2xauth cga verify host.cga");
}

}  // namespace v2xauth::cli

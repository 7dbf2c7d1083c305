#pragma once

#include "tools/cli/common/command_flags.hpp"
#include "tools/cli/pki/key_commands.hpp"

/// The flags of the subcommands in key_commands.hpp. Only pki_flags.hpp includes this.
namespace v2xauth::cli {

inline void add_out_flag(CLI::App& command, std::string& out, const char* help) {
  command.add_option("--out", out, help)->type_name("NAME")->required();
}

inline void describe_rapid_key(CLI::App& command, RapidKeyOptions& options) {
  command.description("Make a key for Rapid Authentication");
  add_out_flag(command, options.out, "Writes NAME.key for the signer, and NAME.pub for receivers");
  command.add_option("--bits", options.bits, "2048 or 3072")
      ->type_name("N")
      ->check(CLI::IsMember({2048, 3072}).description(""))
      ->capture_default_str();
  command.add_option("--schema", options.schema, "The components of its messages (default: free-form)")
      ->type_name("FILE");
  command.footer("Example:\n  v2xauth pki rapid --out keys/rsu --schema config/schema.toml");
}

inline void describe_group(CLI::App& command, GroupOptions& options) {
  command.description("Make the authority of a group that shares a hash chain");
  add_out_flag(command, options.out, "Writes NAME.key, which stays off the road");
  command.add_option("--start", options.start, "In ISO 8601 (default: a minute ago)")->type_name("TIME");
  add_number(command, "--days", options.days, "How long each chain lasts", 0.0001, 10'000)
      ->capture_default_str();
  add_number(command, "--period-minutes", options.period_minutes, "How long its keys do", 0.001, 30'000)
      ->capture_default_str();
  add_number(command, "--indices", options.indices, "Keys in each period", 1, UINT16_MAX)
      ->capture_default_str();
  add_number(command, "--members", options.members, "The most that it will ever have", 2, 1 << 24)
      ->capture_default_str();
  command.footer("Example:\n  v2xauth pki hashchain --out keys/fleet");
}

inline void describe_member(CLI::App& command, MemberOptions& options) {
  command.description("Make the key of one member of such a group");
  add_out_flag(command, options.out, "Writes NAME.key");
  command.add_option("--authority", options.authority, "The group's latest")->type_name("NAME")->required();
  add_number(command, "--number", options.number,
             "From 0. It is revoked by this, so give each member its own", 0, UINT32_MAX)
      ->required();
  command.footer("Example:\n  v2xauth pki member --out keys/car7 --authority keys/fleet --number 7");
}

inline void describe_rekey(CLI::App& command, RekeyOptions& options) {
  command.description("Give such a group its next chain, and revoke members");
  add_out_flag(command, options.out,
               "Writes NAME.key, the next authority, and NAME.updates for roadside units to sign");
  command.add_option("--authority", options.authority, "The group's latest")->type_name("NAME")->required();
  add_number(command, "--revoke", options.revoked, "A member's number; may be repeated", 0, UINT32_MAX)
      ->delimiter(',');
  command.add_option("--start", options.start, "When members begin to send under it (default: in a minute)")
      ->type_name("TIME");
  add_number(command, "--overlap-seconds", options.overlap_seconds,
             "How long after that the old chain is accepted", 0, 1e8)
      ->capture_default_str();
  command.footer(
      "Example:\n  v2xauth pki rekey --out keys/fleet2 --authority keys/fleet --revoke 7\n"
      "  v2xauth sign keys/fleet2.updates --hex --key pki/rsu.key --certificate pki/rsu.oer --psid 16514");
}

inline void describe_dkema_key(CLI::App& command, DkemaKeyOptions& options) {
  command.description("Make a shared key for DKEMA, which is experimental");
  add_out_flag(command, options.out, "Writes NAME.key");
  command.footer("Example:\n  v2xauth pki dkema --out keys/maps");
}

inline void add_key_commands(CLI::App& pki, Action& chosen) {
  add_command(pki, chosen, "rapid", describe_rapid_key, make_rapid_key);
  add_command(pki, chosen, "hashchain", describe_group, make_group);
  add_command(pki, chosen, "member", describe_member, make_member);
  add_command(pki, chosen, "rekey", describe_rekey, make_next_chain);
  add_command(pki, chosen, "dkema", describe_dkema_key, make_dkema_key);
}

}  // namespace v2xauth::cli

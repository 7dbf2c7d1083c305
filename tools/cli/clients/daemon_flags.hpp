#pragma once

#include "tools/cli/common/command_flags.hpp"
#include "tools/cli/common/commands.hpp"

/// The flags of the commands that talk to a daemon.
namespace v2xauth::cli {

inline CLI::Option* add_socket_flag(CLI::App& command, std::string& socket) {
  return command.add_option("--socket", socket, "The daemon's socket")
      ->type_name("PATH")
      ->capture_default_str();
}

inline CLI::Option* add_format_flags(CLI::App& command, scheme::RecordFormat& format) {
  command.add_flag("--signed-bytes", format.with_signed_bytes, "Add the whole signed packet to each record");
  return command.add_flag("--json", format.json, "Print one JSON record to a line");
}

inline void add_field_flag(CLI::App& command, std::string& field) {
  command
      .add_option("--field", field,
                  "The field of CSV or JSON lines that holds the packets, by name or column number")
      ->type_name("NAME");
}

inline CLI::Option* add_list_flag(CLI::App& command, const char* name, std::vector<std::string>& values,
                                  const char* type, const std::string& help) {
  return command.add_option(name, values, help + "; may be repeated")->type_name(type)->delimiter(',');
}

inline void add_filter_flags(CLI::App& command, FilterOptions& filter) {
  add_list_flag(command, "--psid", filter.psids, "PSID",
                "Only this service, by number or by a name such as spat");
  command.add_flag("--send", filter.send, "Only Secure Neighbor Discovery, and any services of --psid");
  add_list_flag(command, "--sender", filter.senders, "S", "Only from this unit, by address or name")
      ->delimiter('\0');
  add_list_flag(command, "--type", filter.types, "TYPE", "Only this type of message, such as map");
  command.add_option("--ssp", filter.ssp, "Only from signers whose SSP has these bits, in hex")
      ->type_name("VALUE/MASK");
  command.add_flag("--copies", filter.copies, "Also each message's first copy from each further unit");
}

inline void describe_listen(CLI::App& command, ListenOptions& options) {
  command.description("Print the messages that the daemon delivers");
  add_socket_flag(command, options.socket);
  add_format_flags(command, options.format);
  command.add_option("--count", options.count, "Stop after this many")
      ->type_name("N")
      ->transform(number_between(0, 1e18));
  add_filter_flags(command, options.filter);
  command
      .add_option("--also", options.labels,
                  "Also unsigned, unknown_issuer or duplicate messages, if the daemon has opted in")
      ->type_name("LABEL")
      ->delimiter(',')
      ->check(CLI::IsMember({"unsigned", "unknown_issuer", "duplicate"}).description(""));
  command.add_flag("--refused", options.refusals, "Print a bounded sample of refused frames instead")
      ->excludes("--also");
  command.footer(
      "Examples:\n  v2xauth listen --psid cam --psid denm --json\n  v2xauth listen --refused --sender "
      "192.0.2.17");
}

inline void describe_stats(CLI::App& command, StatsOptions& options) {
  command.description("Print the daemon's figures for the last second, the last minute and in total");
  add_socket_flag(command, options.socket);
  command.add_flag("--json", options.json, "Print one JSON object");
  command.footer("Example:\n  v2xauth stats --socket /tmp/v2x.sock --json");
}

inline void describe_top(CLI::App& command, TopOptions& options) {
  command.description("Watch the units, the worst first, and the daemon's figures");
  add_socket_flag(command, options.socket);
  command.add_flag("--once", options.once, "Print one view and exit, as when the output is not a terminal");
  command.footer("The arrow keys scroll, and q ends it.\n\nExample:\n  v2xauth top --socket /tmp/v2x.sock");
}

inline void describe_journal(CLI::App& command, JournalOptions& options) {
  command.description("Print what the daemon has counted, by minute, sender, service and outcome");
  add_socket_flag(command, options.socket);
  command
      .add_option("--state", options.state_directory,
                  "Read the state directory of a daemon that is not running")
      ->type_name("DIR")
      ->excludes("--socket");
  command
      .add_option("--since", options.since,
                  "An ISO 8601 time, today, yesterday, or an age such as 10m, 2h or 7d")
      ->type_name("T");
  command.add_option("--until", options.until, "The same")->type_name("T");
  add_list_flag(command, "--sender", options.senders, "S", "Only this unit, by address or name")
      ->delimiter('\0');
  add_list_flag(command, "--outcome", options.outcomes, "O", "Only this outcome");
  add_list_flag(command, "--psid", options.psids, "PSID", "Only this service");
  command.add_flag("--json", options.json, "Print one JSON object to a line");
  command.add_flag("--events", options.events, "Print the events instead, such as reloads and silent units")
      ->excludes("--outcome", "--psid");
  command.add_option("--report", options.report, "Write a page with charts instead")
      ->type_name("FILE.html")
      ->excludes("--events", "--json");
  command
      .add_option("--write", options.capture, "Write the kept frames as pcapng instead, with their verdicts")
      ->type_name("FILE")
      ->excludes("--events", "--json", "--report");
  command.footer(
      "Times are in UTC, unless they have an offset.\n\nExamples:\n"
      "  v2xauth journal --since yesterday --until today --sender 192.0.2.17\n"
      "  v2xauth journal --since 7d --report week.html");
}

inline void describe_reload(CLI::App& command, ReloadOptions& options) {
  command.description("Have the daemon read its configuration, trust directory and keys again");
  add_socket_flag(command, options.socket)
      ->description("The daemon's socket, beside which is its control socket");
  command.add_option("--control", options.control, "The control socket, if it is elsewhere")
      ->type_name("PATH")
      ->excludes("--socket");
  command.footer(
      "Exits 0 once the new files are in force, 1 if they are refused and the old state stays, and 2 if it "
      "cannot "
      "ask.\n\n"
      "Example:\n  v2xauth reload --socket /tmp/v2x.sock");
}

inline void add_broker_flags(CLI::App& command, MqttOptions& options) {
  command.add_option("--broker", options.broker, "The port is 1883, or 8883 with TLS, unless it is given")
      ->type_name("HOST[:PORT]")
      ->capture_default_str();
  command.add_flag("--tls", options.tls, "Use TLS, and trust the system's authorities");
  command.add_option("--ca", options.ca_file, "Use TLS, and trust only the authorities in this PEM file")
      ->type_name("FILE");
  CLI::Option* certificate =
      command.add_option("--certificate", options.certificate, "Use TLS, and show the broker this")
          ->type_name("FILE");
  certificate->needs(command.add_option("--key", options.key, "That certificate's key")
                         ->type_name("FILE")
                         ->needs(certificate));
  command.add_option("--user", options.user, "The name to log in with")->type_name("NAME");
  command.add_option("--password-file", options.password_file, "Its first line is the password")
      ->type_name("FILE")
      ->needs("--user");
  add_number(command, "--qos", options.qos, "1 or 2 has the broker confirm each message", 0, 2)
      ->capture_default_str();
  add_number(command, "--queue", options.queue, "The most messages that may wait for the broker", 1, 60'000)
      ->capture_default_str();
}

inline void describe_mqtt(CLI::App& command, MqttOptions& options) {
  command.description("Publish verified messages to an MQTT broker, and feed the daemon frames from it");
  add_socket_flag(command, options.socket);
  add_broker_flags(command, options);
  command.add_option("--prefix", options.prefix, "Topics are PREFIX/SITE/TYPE")
      ->type_name("TOPIC")
      ->capture_default_str();
  command.add_option("--site", options.site, "This box's name (default: its host name)")->type_name("NAME");
  command.add_option("--format", options.format, "json, or protobuf for a v2xauth.v1.Reply")
      ->type_name("F")
      ->check(CLI::IsMember({"json", "protobuf"}).description(""))
      ->capture_default_str();
  command.add_flag("--signed-bytes", options.with_signed_bytes, "Add the whole signed packet to each record");
  add_filter_flags(command, options.filter);
  command.add_option("--status-topic", options.status_topic, "Publish the counts here every five seconds")
      ->type_name("TOPIC");
  CLI::Option* take =
      command.add_option("--take", options.take, "Each message here is one raw frame; may be repeated")
          ->type_name("TOPIC")
          ->allow_extra_args(false);
  take->needs(command.add_option("--feed", options.feed, "The daemon's UDP input for those")
                  ->type_name("ADDRESS:PORT")
                  ->needs(take));
  command.add_flag("--no-publish", options.no_publish, "Only feed")->needs(take);
  command.footer(
      "It runs until SIGINT or SIGTERM, and then prints its counts as one JSON object.\n\n"
      "Examples:\n"
      "  v2xauth mqtt --broker fleet.example.org --tls --user rsu7 --password-file mqtt.password --site "
      "rsu7\n"
      "  v2xauth mqtt --take 'its/+/packet' --feed 127.0.0.1:9000");
}

}  // namespace v2xauth::cli

#pragma once

#include "tools/cli/clients/daemon_flags.hpp"
#include "verifier/verifier.hpp"

/// The flags of the commands that make traffic, and measure.
namespace v2xauth::cli {

inline std::vector<CLI::Option*> add_road_flags(CLI::App& command, traffic::RoadSettings& road) {
  const std::vector<std::string_view> names = verifier::scheme_names();
  const auto add = [&](const char* name, auto& value, const char* type, const char* help,
                       const CLI::Validator& check) {
    return command.add_option(name, value, help)->type_name(type)->transform(check)->capture_default_str();
  };
  return {
      add("--scheme", road.scheme, "S",
          "etsi (CAMs in GeoNetworking), ieee (BSMs in WSMP), send, rapid, hashchain or dkema",
          CLI::IsMember(std::vector<std::string>(names.begin(), names.end())).description("")),
      add("--carrier", road.carrier, "C",
          "For the last three: wsmp (BSMs; the default) or geonetworking (CAMs)",
          CLI::IsMember({"wsmp", "geonetworking"}).description("")),
      add("--vehicles", road.vehicles, "N", "Or hosts. Each makes for ten messages a second",
          number_between(1, 1e6)),
      add("--count", road.count, "N", "Frames in all", number_between(0, 1e9)),
      add("--forged", road.forged, "FRACTION", "The share of frames with a wrong signature",
          number_between(0, 1)),
      add("--seed", road.seed, "N", "Fixes the vehicles and the forgeries, but not the keys",
          number_between(0, 0x1p64)),
      add("--pseudonym-seconds", road.pseudonym_seconds, "N", "How long a vehicle keeps a certificate",
          number_between(0.001, 500'000)),
  };
}

inline void describe_generate(CLI::App& command, GenerateOptions& options) {
  command.description("Make a test PKI, and a capture of a road full of vehicles");
  command
      .add_option("--out", options.directory,
                  "Gets traffic.pcap, trust/, v2xauth.toml, forged.txt, authority.key and any test-keys/")
      ->type_name("DIR")
      ->required();
  add_road_flags(command, options.road);
  command.add_option("--start", options.start, "The time of the first frame, in ISO 8601 (default: now)")
      ->type_name("TIME");
  add_curve_flag(command, options.curve, "(default: P-256)");
  command.add_option("--schema", options.schema, "For rapid: send random messages of this schema")
      ->type_name("FILE");
  add_number(command, "--revoked", options.revoked, "For ieee: put the first N vehicles on a revocation list",
             0, 1e6);
  add_number(command, "--made-up-revocations", options.made_up_revocations,
             "For ieee: further entries, to make that list long", 0, 1e6);
  command.footer("Example:\n  v2xauth generate --out road --vehicles 350 --count 35000 --forged 0.01");
}

inline void describe_replay(CLI::App& command, ReplayOptions& options) {
  command.description("Send a capture, or fresh signed traffic, at a set rate");
  command.add_option("FILE", options.file, "Any file that verify reads; - is standard input")->type_name("");
  add_field_flag(command, options.field);
  command.add_option("--interface", options.interface, "Send Ethernet frames here")->type_name("NAME");
  command.add_option("--udp", options.udp, "Send bare signed packets here, and SEND in Ethernet frames")
      ->type_name("ADDRESS:PORT");
  command
      .add_option("--rate", options.rate,
                  "Frames a second, or 0 for no limit (default: the traffic's own pace)")
      ->type_name("N")
      ->transform(number_between(0, 1e9));
  add_socket_flag(command, options.socket)->description("Ask the daemon on this socket how many it verified");
  command.add_flag("--json", options.json, "Print the report as one JSON object");
  CLI::Option* live =
      command.add_option("--live", options.live_directory,
                         "In place of FILE: sign fresh traffic under the keys that generate left here");
  live->type_name("DIR");
  for (CLI::Option* option : add_road_flags(command, options.road)) option->needs(live);
  add_number(command, "--senders", options.senders,
             "Send from so many loopback addresses in turn, from 127.0.1.1 on", 1, 60'000)
      ->needs("--udp");
  add_number(command, "--corridor", options.corridor_seconds,
             "Play a US corridor of 40 units, or of --senders, for so many seconds; three are faulty", 0,
             86'400)
      ->type_name("SECONDS")
      ->needs(live, "--udp")
      ->excludes("--rate");
  command.footer(
      "Examples:\n"
      "  v2xauth replay road/traffic.pcap --interface veth0 --rate 3500\n"
      "  v2xauth replay --live road --vehicles 350 --count 35000 --udp 127.0.0.1:9000 --socket "
      "/tmp/v2x.sock");
}

inline void describe_bench(CLI::App& command, BenchOptions& options) {
  command.description("Measure signature checks on this machine, beside OpenSSL");
  app::add_backend_flag(command, options.backend)
      ->description("Also measure this device: cuda or opencl (default: any real GPU)");
  command.add_option("--rounds", options.rounds, "Timings to take the median of")
      ->type_name("N")
      ->transform(number_between(1, 1000))
      ->capture_default_str();
  command
      .add_option("--only", options.only,
                  "ecdsa; schemes for Rapid Authentication, HMAC and DKEMA; or send for RSA and CGAs")
      ->type_name("PART")
      ->check(CLI::IsMember({"ecdsa", "schemes", "send"}).description(""));
  command
      .add_option("--crypto-mb", options.crypto_mb, "Also measure Intel's libcrypto_mb.so, as a yardstick")
      ->type_name("FILE");
  CLI::Option* const pipeline =
      command
          .add_flag("--pipeline", options.pipeline,
                    "Instead, measure from frames to verdicts, by threads and back end")
          ->excludes("--only");
  command.add_option("--frames", options.frames, "The frames in each run of --pipeline")
      ->type_name("N")
      ->transform(number_between(1000, 1e7))
      ->capture_default_str()
      ->needs(pipeline);
  command.add_flag("--json", options.json, "Print one JSON object");
  command.footer("Examples:\n  v2xauth bench --json\n  v2xauth bench --pipeline");
}

}  // namespace v2xauth::cli

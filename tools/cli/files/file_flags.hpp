#pragma once

#include "tools/cli/clients/daemon_flags.hpp"

/// The flags of the commands that verify, sign and explain files.
namespace v2xauth::cli {

inline void describe_verify(CLI::App& command, VerifyOptions& options) {
  command.description("Judge every frame of captures, text or binary packets");
  command
      .add_option("FILE", options.files,
                  "pcap, pcapng, hex, base64, a dump or a log, compressed or not; - is standard input")
      ->type_name("")
      ->required();
  add_field_flag(command, options.field);
  app::add_verification_flags(command, options.config,
                              "capture (default), message (default without times), now, or an ISO 8601 time");
  CLI::Option* json = add_format_flags(command, options.format);
  command.add_flag("--summary", options.summary, "Print only the statistics, as one JSON object")
      ->excludes(json);
  command
      .add_option("--write", options.commented_capture,
                  "Also write the frames as pcapng, with each outcome as a comment")
      ->type_name("FILE");
  command.add_option("--report", options.report, "Also write a page with charts, signers and clock offsets")
      ->type_name("FILE.html");
  command.add_flag("--progress", options.progress, "Show progress even if standard error is not a terminal");
  command
      .add_option("--signature", options.signature,
                  "Check FILE as a whole, against this from sign --detached")
      ->type_name("FILE")
      ->excludes("--summary", "--write", "--report", "--signed-bytes");
  command.footer(
      "Exits 0 if every frame is verified or ignored, 1 if one is not, and 2 if it cannot do its job, as "
      "when\n"
      "a file has no V2X or SEND frame.\n\n"
      "Examples:\n"
      "  v2xauth verify drive.pcapng --trust trust/\n"
      "  tcpdump -i wlan0 -U -w - | v2xauth verify - --trust trust/ --json\n"
      "  v2xauth verify map.bin --signature map.sig --key keys/maps.key:138");
}

inline void describe_sign(CLI::App& command, SignOptions& options) {
  command.description("Sign messages or a file, and print each packet in hex");
  command.add_option("FILE", options.files, "Each is one payload (default: standard input)")->type_name("");
  command
      .add_option(
          "--key", options.key,
          "From pki rapid, member or dkema; an IEEE 1609.2 key; a directory of those; or a PKCS #11 URI")
      ->type_name("FILE");
  command.add_option("--certificate", options.certificate, "That of an IEEE 1609.2 key")->type_name("FILE");
  command.add_option("--updates", options.updates, "A group's key updates (default: beside the key)")
      ->type_name("FILE");
  command.add_option("--psid", options.psid, "The service, by number or by a name such as spat")
      ->type_name("PSID")
      ->required();
  CLI::Option* lines = command.add_flag(
      "--lines", options.lines, "Each line of text is one payload, as it always is with a schema's --key");
  command.add_flag("--hex", options.hex, "Each line is one payload in hex")->excludes(lines);
  command.add_flag("--binary", options.binary, "Write the packets as they are");
  command.add_option("--time", options.time, "In ISO 8601 (default: now)")->type_name("TIME");
  command
      .add_option("--location", options.location, "For IEEE 1609.2, in degrees, with the elevation in metres")
      ->type_name("LAT,LON[,M]");
  command.add_option("--expiry", options.expiry, "In ISO 8601, for a service that has one, such as a TIM")
      ->type_name("TIME");
  add_number(command, "--radius", options.radius,
             "Of the circle to which a DENM goes, in metres (default: 1000)", 1, UINT16_MAX);
  command.add_flag("--attach-certificate", options.attach_certificate,
                   "Even to a CAM or BSM in which it is not due");
  command
      .add_option("--content", options.content,
                  "The most that is checked of a payload first: ssp (default), type or off")
      ->type_name("DEPTH")
      ->check(CLI::IsMember({"ssp", "type", "off"}).description(""));
  command.add_flag("--has-headers", options.has_headers,
                   "An ETSI payload has its GeoNetworking and BTP headers already");
  command
      .add_option("--gpu", options.gpu, "Let a Rapid key, or the tables of --detached, go to cuda or opencl")
      ->type_name("B")
      ->check(CLI::IsMember({"cuda", "opencl"}).description(""));
  command.add_option("--socket", options.socket, "In place of --key: have the daemon sign")
      ->type_name("PATH")
      ->excludes("--key", "--certificate", "--updates", "--time", "--gpu", "--content");
  command.add_option("--signer", options.signer, "The name of a [[signer]], or a certificate's HashedId8")
      ->type_name("NAME")
      ->needs("--socket");
  command
      .add_option("--pseudonym", options.pseudonym,
                  "In place of signing: prepare, commit or abort a change, and print the new id")
      ->type_name("STEP")
      ->check(CLI::IsMember({"prepare", "commit", "abort"}).description(""))
      ->needs("--socket");
  command
      .add_flag("--detached", options.detached,
                "With a DKEMA key: print a signature of FILE, whatever its size")
      ->excludes("--socket", "--certificate", "--updates", "--lines", "--hex", "--binary", "--location",
                 "--has-headers", "--expiry", "--radius", "--attach-certificate", "--content");
  command.footer(
      "Examples:\n"
      "  echo north,red,12 | v2xauth sign --key keys/rsu.key --psid 137\n"
      "  v2xauth sign bsm.uper --key pki/car.key --certificate pki/car.oer --psid 32\n"
      "  v2xauth sign map.bin --detached --key keys/maps.key --psid 138 > map.sig");
}

inline void describe_inspect(CLI::App& command, InspectOptions& options) {
  command.description(
      "Explain a certificate, a list, a key or frames, with the chain and the check that failed");
  command.add_option("FILE", options.file, "Binary, hex, base64 or a capture; - is standard input")
      ->type_name("")
      ->required();
  app::add_verification_flags(command, options.config,
                              "As for verify. A certificate is judged now, or at the time given");
  add_field_flag(command, options.field);
  add_number(command, "--frame", options.frame, "Only this frame", 1, 1e18);
  command.footer(
      "Exits 0 if all of it passes, 1 if some does not, and 2 if it cannot do its job.\n\n"
      "Examples:\n"
      "  v2xauth inspect authority.oer --trust trust/\n"
      "  v2xauth inspect drive.pcapng --trust trust/ --frame 7");
}

}  // namespace v2xauth::cli

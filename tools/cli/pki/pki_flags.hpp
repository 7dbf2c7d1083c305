#pragma once

#include "tools/cli/common/command_flags.hpp"
#include "tools/cli/pki/key_flags.hpp"
#include "tools/cli/pki/pki.hpp"

/// The flags of `v2xauth pki`. Only main.cpp includes this.
namespace v2xauth::cli {

inline void add_region_flags(CLI::App& command, CertificateOptions& options) {
  CLI::App& region = *command.add_option_group("Region", "One kind at most; without any, the issuer's holds");
  region.require_option(0, 1);
  region.add_option("--circle", options.circle, "Degrees, and a radius in metres")->type_name("LAT,LON,M");
  region.add_option("--rectangle", options.rectangles, "May be repeated")->type_name("N,W,S,E");
  region.add_option("--polygon", options.polygon, "Three corners or more")->type_name("LAT,LON,...");
  region.add_option("--country", options.countries, "UN M49 numbers")
      ->type_name("N")
      ->delimiter(',')
      ->transform(number_between(1, UINT16_MAX));
}

inline void add_ticket_flags(CLI::App& command, CertificateOptions& options) {
  command.add_flag("--implicit", options.implicit, "An ECQV certificate, on its issuer's 256-bit curve");
  CLI::Option* device =
      command.add_option("--device", options.device, "Give it a linkage value of the device with this name")
          ->type_name("NAME")
          ->excludes("--name");
  command.add_option("--group", options.group, "And one of this group")->type_name("NAME")->needs(device);
  add_number(command, "--period", options.period, "Of the linkage value (default: the week of --start)", 0,
             UINT16_MAX)
      ->needs(device);
  add_number(command, "--index", options.index, "Among the device's pseudonyms in that period", 0, UINT8_MAX)
      ->needs(device);
}

template <CertificateOptions::Role Kind>
void describe_certificate(CLI::App& command, CertificateOptions& options) {
  using Role = CertificateOptions::Role;
  constexpr std::array<std::array<const char*, 2>, 5> help = {{
      {"Make a self-signed root", "root --out pki/root --curve brainpoolP384r1"},
      {"Make a self-signed trust list manager", "manager --out pki/manager"},
      {"Make a self-signed elector, on P-384 by default", "elector --out pki/elector1"},
      {"Make an authority that issues certificates",
       "authority --out pki/aa --issuer pki/root --curve P-256 --country 840"},
      {"Make a certificate that signs messages",
       "ticket --out pki/car --issuer pki/aa --implicit --device car7"},
  }};
  options.role = Kind;
  command.description(help[static_cast<size_t>(Kind)][0]);
  command.footer(std::string("Example:\n  v2xauth pki ") + help[static_cast<size_t>(Kind)][1]);
  command.add_option("--out", options.out, "Writes NAME.oer and NAME.key")->type_name("NAME")->required();
  if (Kind == Role::authority || Kind == Role::ticket) {
    command.add_option("--issuer", options.issuer, "Its NAME")->type_name("NAME")->required();
  }
  command.add_option("--name", options.name, "The name in the certificate")->type_name("TEXT");
  command
      .add_option("--profile", options.profile,
                  "Make it like a real one of eu or us (default: by its PSIDs, or else as its issuer)")
      ->type_name("P")
      ->check(CLI::IsMember({"eu", "us"}).description(""));
  add_curve_flag(command, options.curve, "(default: the issuer's, or P-256)");
  command.add_option("--start", options.start, "In ISO 8601 (default: an hour ago)")->type_name("TIME");
  add_number(command, "--hours", options.hours, "How long it is valid; above 65,535, in whole years", 1, 1e6);
  command
      .add_option("--psid", options.permissions,
                  "What it may sign, with a bitmap SSP in hex, or N:opaque:SSP; may be repeated")
      ->type_name("N[:SSP]")
      ->delimiter(',');
  add_number(command, "--series", options.series,
             "Of the IEEE lists that can revoke it (default: 0 in Europe, 1 for tickets, else 2)", 0,
             UINT16_MAX);
  if (Kind == Role::root || Kind == Role::authority) {
    command
        .add_option("--grant", options.grants, "What it may let others sign (default: all); may be repeated")
        ->type_name("N[:SSP/MASK]")
        ->delimiter(',');
    add_number(command, "--chain-length", options.chain_length,
               "Certificates below it (default: any for a root, else 1)", 1, 7);
  }
  if (Kind == Role::ticket) add_ticket_flags(command, options);
  add_region_flags(command, options);
}

inline CLI::Option* add_list_flags(CLI::App& command, ListOptions& options) {
  command.add_option("--out", options.out, "The list")->type_name("FILE")->required();
  command.add_option("--signer", options.signer, "Its NAME")->type_name("NAME")->required();
  command.add_option("--issued", options.issued, "In ISO 8601 (default: now)")->type_name("TIME");
  add_number(command, "--days", options.days, "Until the next list is due", 0.001, 10'000)
      ->capture_default_str();
  return command.add_flag("--delta", options.delta, "Only what has changed since the list before");
}

inline void describe_revocation_list(CLI::App& command, RevocationListOptions& options) {
  command.description("Make a revocation list");
  add_list_flags(command, options);
  command
      .add_option("--format", options.format, "etsi (the default) or ieee; linkage entries are always ieee")
      ->type_name("F")
      ->check(CLI::IsMember({"etsi", "ieee"}).description(""));
  command.add_option("--revoke", options.certificates, "A certificate, by its hash; may be repeated")
      ->type_name("FILE");
  command.add_option("--device", options.devices, "All its pseudonyms, by linkage; may be repeated")
      ->type_name("NAME");
  command.add_option("--group", options.groups, "All its members, by linkage; may be repeated")
      ->type_name("NAME");
  add_number(command, "--made-up-devices", options.made_up_devices,
             "Further linkage entries, to make the list long", 0, 1e6);
  add_number(command, "--period", options.period,
             "The first that linkage entries cover (default: the week of --issued)", 0, UINT16_MAX);
  add_number(command, "--series", options.series, "Of an IEEE list (default: that of the certificates, or 1)",
             0, UINT16_MAX);
  command.footer(
      "Examples:\n  v2xauth pki crl --out trust/crl --signer pki/root --revoke pki/aa.oer\n"
      "  v2xauth pki crl --out trust/devices --signer pki/root --device car7");
}

inline void describe_trust_list(CLI::App& command, TrustListOptions& options) {
  command.description("Make a manager's list of roots, or a root's list of authorities");
  CLI::Option* delta = add_list_flags(command, options);
  add_number(command, "--sequence", options.sequence, "A delta follows the list numbered one lower", 0,
             UINT8_MAX);
  command.add_option("--add", options.added, "A certificate; may be repeated")->type_name("FILE");
  command.add_option("--delete", options.deleted, "A certificate; may be repeated")
      ->type_name("FILE")
      ->needs(delta);
  CLI::Option* url =
      command.add_option("--url", options.url, "Where the manager publishes")->type_name("URL");
  command.add_option("--successor", options.successors, "The next manager's certificate")
      ->type_name("FILE")
      ->needs(url);
  command
      .add_option("--centre", options.centres,
                  "A distribution centre, for these roots or else all; may be repeated")
      ->type_name("URL[,FILE...]");
  command.footer("Example:\n  v2xauth pki list --out trust/roots --signer pki/manager --add pki/root.oer");
}

inline void describe_link(CLI::App& command, LinkOptions& options) {
  command.description("Make the link certificate by which a manager names its successor");
  command.add_option("--out", options.out, "The link")->type_name("FILE")->required();
  command.add_option("--signer", options.signer, "The old manager's NAME")->type_name("NAME")->required();
  command.add_option("--successor", options.successor, "The next manager's certificate")
      ->type_name("FILE")
      ->required();
  command.add_option("--issued", options.issued, "In ISO 8601 (default: now)")->type_name("TIME");
  command.footer("Example:\n  v2xauth pki link --out link --signer pki/manager --successor pki/next.oer");
}

inline void describe_electors_list(CLI::App& command, ElectorsListOptions& options) {
  command.description("Make the electors' list of roots, as in IEEE 1609.2.1");
  command.add_option("--out", options.out, "The list")->type_name("FILE")->required();
  command.add_option("--signer", options.signers, "An elector's NAME; may be repeated")
      ->type_name("NAME")
      ->required();
  command
      .add_option("--elector", options.electors,
                  "One who may sign the next list (default: the signers); may be repeated")
      ->type_name("FILE");
  command.add_option("--add", options.roots, "A root; may be repeated")->type_name("FILE");
  command.add_option("--delete", options.removed_roots, "A root to name as removed; may be repeated")
      ->type_name("FILE");
  add_number(command, "--quorum", options.quorum, "How many must sign the next list", 1, limits::electors);
  add_number(command, "--sequence", options.sequence, "One more than that of the list before", 0, UINT16_MAX);
  command.add_option("--series", options.series, "Which series of lists")
      ->type_name("HEX")
      ->capture_default_str();
  command.add_option("--effective", options.effective, "In ISO 8601 (default: now)")->type_name("TIME");
  command.add_flag("--bare", options.bare, "Do not wrap it as unsecured data");
  command.footer(
      "Example:\n  v2xauth pki electors-list --out ctl --signer pki/e1 --signer pki/e2 --add pki/root.oer");
}

inline void add_scms_file_flags(CLI::App& command, ScmsFileOptions& options, const std::string& added) {
  command.add_option("--out", options.out, "The file")->type_name("FILE")->required();
  command.add_option("--list", options.list, "The electors' list")->type_name("FILE")->required();
  command.add_option("--add", options.added, added + "; may be repeated")->type_name("FILE");
}

inline void describe_chain_file(CLI::App& command, ScmsFileOptions& options) {
  command.description("Make a chain file of IEEE 1609.2.1");
  add_scms_file_flags(command, options, "An authority's certificate");
  command.add_flag("--bare", options.bare, "Do not wrap it as unsecured data");
  command.footer("Example:\n  v2xauth pki chain-file --out ccf --list ctl --add pki/aa.oer");
}

inline void describe_composite_crl(CLI::App& command, ScmsFileOptions& options) {
  command.description("Make a composite CRL of IEEE 1609.2.1");
  add_scms_file_flags(command, options, "An IEEE revocation list");
  command.add_flag("--bare", options.bare, "Do not wrap it as unsecured data");
  command.footer("Example:\n  v2xauth pki composite-crl --out composite --list ctl --add devices");
}

inline void describe_status_file(CLI::App& command, ScmsFileOptions& options) {
  command.description("Make a status file of IEEE 1609.2.1, which dates the other files");
  add_scms_file_flags(command, options, "An IEEE revocation list");
  command.add_option("--signer", options.signer, "Its NAME")->type_name("NAME")->required();
  command.footer("Example:\n  v2xauth pki status-file --out status --signer pki/ra --list ctl --add devices");
}

inline void describe_test_message(CLI::App& command, TestMessageOptions& options) {
  command.description("Sign one message, and print it in hex");
  command.add_option("--signer", options.signer, "Its NAME")->type_name("NAME")->required();
  command
      .add_option_function<std::string>(
          "--psid", [&options](const std::string& text) { options.psid = app::psid_flag("--psid", text); },
          "The service; ETSI's get their GeoNetworking headers")
      ->type_name("PSID")
      ->required();
  command
      .add_option("--payload", options.payload,
                  "The application's bytes (default: a sample message of the service)")
      ->type_name("HEX");
  command.add_option("--time", options.time, "In ISO 8601 (default: now)")->type_name("TIME");
  command.add_option("--expiry", options.expiry, "In ISO 8601")->type_name("TIME");
  command.add_option("--location", options.location, "In degrees")->type_name("LAT,LON");
  command.add_flag("--digest", options.by_digest, "Name the certificate, and do not attach it");
  command.footer(
      "Example:\n  v2xauth pki message --signer pki/car --psid 32 | v2xauth verify - --trust trust");
}

inline void add_pki_commands(CLI::App& program, Action& chosen) {
  using Role = CertificateOptions::Role;
  CLI::App& pki = *program.add_subcommand("pki", "Make keys, and certificates and lists for tests");
  pki.require_subcommand(1);
  add_command(pki, chosen, "root", describe_certificate<Role::root>, make_certificate);
  add_command(pki, chosen, "manager", describe_certificate<Role::manager>, make_certificate);
  add_command(pki, chosen, "elector", describe_certificate<Role::elector>, make_certificate);
  add_command(pki, chosen, "authority", describe_certificate<Role::authority>, make_certificate);
  add_command(pki, chosen, "ticket", describe_certificate<Role::ticket>, make_certificate);
  add_command(pki, chosen, "crl", describe_revocation_list, make_revocation_list);
  add_command(pki, chosen, "list", describe_trust_list, make_trust_list);
  add_command(pki, chosen, "link", describe_link, make_link);
  add_command(pki, chosen, "electors-list", describe_electors_list, make_electors_list);
  add_command(pki, chosen, "chain-file", describe_chain_file, make_chain_file);
  add_command(pki, chosen, "composite-crl", describe_composite_crl, make_composite_crl);
  add_command(pki, chosen, "status-file", describe_status_file, make_status_file);
  add_command(pki, chosen, "message", describe_test_message, make_test_message);
  add_key_commands(pki, chosen);
  pki.footer(
      "Keys are written unencrypted, and the certificates are no PKI for a road.\n\nExample:\n"
      "  v2xauth pki root --out pki/root\n"
      "  v2xauth pki authority --out pki/aa --issuer pki/root\n"
      "  v2xauth pki ticket --out pki/car --issuer pki/aa");
}

}  // namespace v2xauth::cli

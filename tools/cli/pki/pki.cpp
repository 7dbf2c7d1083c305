#include "tools/cli/pki/pki.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "link/services/services.hpp"
#include "schemes/dot2/sending/geonetworking_headers.hpp"
#include "tools/cli/common/flag_values.hpp"
#include "tools/cli/common/new_files.hpp"
#include "tools/cli/common/output.hpp"
#include "tools/cli/pki/credentials.hpp"
#include "tools/traffic/awareness.hpp"
#include "tools/traffic/list_writer.hpp"
#include "tools/traffic/region_writer.hpp"
#include "tools/traffic/test_pki.hpp"

namespace v2xauth::cli {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Role = CertificateOptions::Role;
using traffic::Credential;

traffic::PermissionSpec read_permission(const std::string& text, uint16_t series) {
  const size_t colon = text.find(':');
  const uint64_t psid = psid_flag("--psid", text.substr(0, colon));
  constexpr std::string_view opaque = ":opaque:";
  if (colon != std::string::npos && text.substr(colon).starts_with(opaque))
    return {.psid = psid, .opaque_ssp = hex_flag("--psid", text.substr(colon + opaque.size()))};
  if (colon != std::string::npos) return {psid, hex_flag("--psid", text.substr(colon + 1))};
  return psid == link::psid::ieee_crl ? traffic::revocation_permission({true, {series}})
                                      : traffic::usual_permission(psid);
}

traffic::RangeSpec read_range(const std::string& text) {
  const size_t colon = text.find(':');
  const size_t slash = text.find('/');
  traffic::RangeSpec range{psid_flag("--grant", text.substr(0, colon))};
  if (colon == std::string::npos) return range;
  range.bitmap_value = hex_flag("--grant", text.substr(colon + 1, slash - colon - 1));
  if (slash != std::string::npos) range.bitmap_mask = hex_flag("--grant", text.substr(slash + 1));
  if (range.bitmap_mask.size() == range.bitmap_value.size()) return range;
  throw Error(
      fmt::format("--grant: \"{}\" needs an SSP and a mask of one length, as in 36:010000/ff0000", text));
}

Bytes read_region(const CertificateOptions& options) {
  if (!options.circle.empty()) {
    const auto numbers = numbers_flag("--circle", options.circle, "LATITUDE,LONGITUDE,METRES", 3, 3);
    if (numbers[2] < 0 || numbers[2] > UINT16_MAX)
      throw Error("--circle: the radius must be from 0 to 65535 metres");
    return traffic::circle(positions_flag("--circle", std::span(numbers).first(2))[0],
                           static_cast<uint16_t>(numbers[2]));
  }
  if (!options.polygon.empty()) {
    return traffic::polygon(positions_flag(
        "--polygon", numbers_flag("--polygon", options.polygon, "3 to 64 pairs of LATITUDE,LONGITUDE", 6,
                                  2 * limits::region_parts)));
  }
  std::vector<dot2::wire::Rectangle> rectangles;
  for (const std::string& text : options.rectangles) {
    const auto corners =
        positions_flag("--rectangle", numbers_flag("--rectangle", text, "NORTH,WEST,SOUTH,EAST", 4, 4));
    if (corners[0].latitude <= corners[1].latitude)
      throw Error("--rectangle: the northern side must come first");
    rectangles.push_back({corners[0], corners[1]});
  }
  if (!rectangles.empty()) return traffic::rectangles(rectangles);
  return options.countries.empty() ? Bytes() : traffic::countries(options.countries);
}

/// By default the validity starts an hour ago, and is cut to fit the issuer's.
void set_validity(const CertificateOptions& options, const dot2::wire::Validity& limit,
                  traffic::CertificateSpec& spec) {
  const uint32_t usual = options.role == Role::ticket
                             ? 168
                             : (options.role == Role::authority ? 5 : 10) * traffic::hours_in_a_year;
  spec.start = link::to_its_time(time_flag("--start", options.start, wall_now() - 1h));
  if (!options.start) spec.start = std::max(spec.start, limit.start);
  const uint64_t hours_left =
      limit.end > spec.start ? (limit.end - spec.start) / (3600 * link::its_second) : usual;
  spec.hours = options.hours.value_or(static_cast<uint32_t>(std::min<uint64_t>(usual, hours_left)));
}

traffic::PkiProfile profile_for(const CertificateOptions& options, const std::optional<Credential>& issuer) {
  if (!options.profile.empty())
    return options.profile == "eu" ? traffic::PkiProfile::europe : traffic::PkiProfile::us;
  // Only IEEE's lists revoke by linkage value.
  if (!options.device.empty() && options.permissions.empty()) return traffic::PkiProfile::mixed;
  std::vector<uint64_t> psids;
  for (const auto* named : {&options.permissions, &options.grants}) {
    for (const std::string& text : *named)
      psids.push_back(link::parse_psid(text.substr(0, text.find(':'))).value_or(0));
  }
  if (!psids.empty() || !issuer) return traffic::profile_of(psids);
  const dot2::Certificate above(issuer->certificate);
  for (const dot2::wire::Permission& held : above.fields().permissions) psids.push_back(held.psid);
  return traffic::profile_of(psids);
}

void set_permissions(const CertificateOptions& options, traffic::PkiProfile profile,
                     traffic::CertificateSpec& spec) {
  if (options.role == Role::root)
    spec.permissions =
        traffic::root_permissions(options.profile.empty() ? traffic::PkiProfile::mixed : profile);
  if (options.role == Role::manager) spec.permissions = {{link::psid::etsi_trust_list, Bytes{0x01, 0xc8}}};
  // An ElectorSsp of IEEE 1609.2.1.
  if (options.role == Role::elector)
    spec.permissions = {{.psid = link::psid::certificate_management, .opaque_ssp = Bytes{0x80, 0x00, 0x02}}};
  if (options.role == Role::ticket) spec.permissions = traffic::vehicle_permissions(profile);
  if (!options.permissions.empty()) spec.permissions.clear();
  for (const std::string& text : options.permissions)
    spec.permissions.push_back(read_permission(text, traffic::pseudonym_series));

  if (options.role == Role::authority) traffic::complete_authority(spec, profile);
  if (options.role != Role::root && options.role != Role::authority) return;
  // Unless it is told otherwise, a root allows any chain, and an authority issues only tickets.
  const bool is_open = options.role == Role::root && !options.chain_length;
  traffic::IssuingSpec& group = spec.issuing.emplace_back(
      traffic::IssuingSpec{.min_chain_length = static_cast<int8_t>(options.chain_length.value_or(1)),
                           .chain_length_range = is_open ? int8_t{-1} : int8_t{0}});
  for (const std::string& text : options.grants) group.ranges.push_back(read_range(text));
}

}  // namespace

int make_certificate(const CertificateOptions& options) {
  NewFiles files(options.out, {".key", ".oer"});
  const std::string& stem = files.stem();
  const std::optional<Credential> issuer =
      options.issuer.empty() ? std::nullopt : std::optional(credential_named(options.issuer));
  const bool is_ticket = options.role == Role::ticket;
  const traffic::PkiProfile profile = profile_for(options, issuer);
  const uint16_t usual_series = profile == traffic::PkiProfile::europe && options.device.empty() ? 0
                                : is_ticket ? traffic::pseudonym_series
                                            : traffic::authority_series;
  traffic::CertificateSpec spec{
      .name = options.name.value_or(is_ticket ? "" : fs::path(stem).filename().string()),
      .curve = options.curve.value_or(issuer                          ? issuer->key.curve()
                                      : options.role == Role::elector ? Curve::nist_p384
                                                                      : Curve::nist_p256),
      .implicit = options.implicit,
      .region = read_region(options),
      .crl_series = options.series.value_or(usual_series)};
  set_validity(
      options,
      issuer ? dot2::Certificate(issuer->certificate).fields().validity : dot2::wire::Validity{0, UINT64_MAX},
      spec);
  set_permissions(options, profile, spec);
  if (!options.device.empty()) {
    spec.linkage =
        traffic::pseudonym_linkage(options.device, options.period.value_or(traffic::period_at(spec.start)),
                                   options.index, options.group);
  }

  const Credential made = traffic::issue(spec, issuer ? &*issuer : nullptr);
  Reader in(made.certificate);
  dot2::wire::read_certificate(in);
  if (const auto refusal = in.refusal())
    throw Error("that would be of no use: " + std::string(refusal->detail));
  files.add(".key", made.key.to_pem(), 0600);
  files.add(".oer", made.certificate);
  files.keep();
  print(fmt::format("Wrote certificate {0} to {1}.oer, and its key to {1}.key\n", to_hex(made.id()),
                    printable(stem)));
  return 0;
}

int make_test_message(const TestMessageOptions& options) {
  const WallTime time = time_flag("--time", options.time);
  traffic::MessageSpec spec{
      .psid = options.psid, .generated = link::to_its_time(time), .with_certificate = !options.by_digest};
  if (options.expiry) spec.expiry = link::to_its_time(time_flag("--expiry", options.expiry));
  if (!options.location.empty()) {
    spec.location = positions_flag(
        "--location", numbers_flag("--location", options.location, "LATITUDE,LONGITUDE", 2, 2))[0];
  }
  const link::Service& service = link::service_of(options.psid);
  // A DENM must have a location, so the sample gets one.
  if (service.profile == link::Service::Profile::denm && !options.payload && !spec.location)
    spec.location = link::position_in_degrees(48.75, 11.43);
  const link::Position position = spec.location.value_or(link::unknown_position);
  spec.payload = options.payload ? hex_flag("--payload", *options.payload)
                                 : traffic::sample_message(options.psid, time, position);
  if (service.signs_geonetworking_headers())
    spec.payload = dot2::single_hop_broadcast({time, position}, service.btp_ports[0], spec.payload);
  // A CAM has its position in those headers alone.
  if (service.profile == link::Service::Profile::cam) spec.location.reset();
  print(to_hex(traffic::sign_message(spec, credential_named(options.signer))) + '\n');
  return 0;
}

}  // namespace v2xauth::cli

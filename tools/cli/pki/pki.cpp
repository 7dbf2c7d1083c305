#include "tools/cli/pki/pki.hpp"

#include <fmt/format.h>

#include <cmath>
#include <deque>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "link/services/services.hpp"
#include "schemes/dot2/geonetworking_headers.hpp"
#include "tools/cli/common/flag_values.hpp"
#include "tools/cli/common/new_files.hpp"
#include "tools/cli/common/output.hpp"
#include "tools/traffic/awareness.hpp"
#include "tools/traffic/list_writer.hpp"
#include "tools/traffic/region_writer.hpp"
#include "tools/traffic/test_pki.hpp"
#include "verifier/trust.hpp"

namespace v2xauth::cli {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Role = CertificateOptions::Role;
using traffic::Credential;

/// Strips .oer or .key, so that either file of a credential can be given as its name.
std::string stem_of(const std::string& name) {
  return name.ends_with(".oer") || name.ends_with(".key") ? name.substr(0, name.size() - 4) : name;
}

Credential load(const std::string& name) {
  return traffic::load_credential(stem_of(name) + ".oer", stem_of(name) + ".key");
}

/// Takes a file, or the name of a credential.
Bytes certificate_in(const std::string& name) {
  std::error_code missing;
  return traffic::load_certificate(fs::is_regular_file(name, missing) ? name : stem_of(name) + ".oer");
}

traffic::PermissionSpec read_permission(const std::string& text, uint16_t series) {
  const size_t colon = text.find(':');
  const uint64_t psid = psid_flag("--psid", text.substr(0, colon));
  if (colon != std::string::npos) return {psid, hex_flag("--psid", text.substr(colon + 1))};
  return psid == link::psid::ieee_crl ? traffic::revocation_permission({true, {series}})
                                      : traffic::PermissionSpec{psid};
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

void set_permissions(const CertificateOptions& options, traffic::CertificateSpec& spec) {
  if (options.role == Role::root) spec.permissions = traffic::root_permissions();
  if (options.role == Role::manager) spec.permissions = {{link::psid::etsi_trust_list, Bytes{0x01, 0xc8}}};
  if (options.role == Role::ticket) spec.permissions = traffic::vehicle_permissions();
  if (!options.permissions.empty()) spec.permissions.clear();
  for (const std::string& text : options.permissions)
    spec.permissions.push_back(read_permission(text, traffic::pseudonym_series));

  if (options.role != Role::root && options.role != Role::authority) return;
  // Unless it is told otherwise, a root allows any chain, and an authority issues only tickets.
  const bool is_open = options.role == Role::root && !options.chain_length;
  traffic::IssuingSpec& group = spec.issuing.emplace_back(
      traffic::IssuingSpec{.min_chain_length = static_cast<int8_t>(options.chain_length.value_or(1)),
                           .chain_length_range = is_open ? int8_t{-1} : int8_t{0}});
  for (const std::string& text : options.grants) group.ranges.push_back(read_range(text));
}

/// When the list is issued, and when the next is due.
std::pair<link::ItsTime, link::ItsTime> times_of(const ListOptions& options) {
  const link::ItsTime issued = link::to_its_time(time_flag("--issued", options.issued));
  return {issued, issued + static_cast<uint64_t>(std::llround(options.days * 24 * 3600)) * link::its_second};
}

int save_list(const ListOptions& options, const Bytes& list) {
  std::error_code missing;
  if (fs::is_regular_file(options.out, missing) && !fs::is_empty(options.out) &&
      verifier::read_trust_file(options.out).lists.empty()) {
    throw Error(options.out + " exists already, and is no list; remove it or give another --out");
  }
  fs::create_directories(fs::path(options.out).parent_path(), missing);
  write_file(options.out, list);
  print(fmt::format("Wrote {}\n", printable(options.out)));
  return 0;
}

}  // namespace

int make_certificate(const CertificateOptions& options) {
  NewFiles files(options.out, {".key", ".oer"});
  const std::string& stem = files.stem();
  const std::optional<Credential> issuer =
      options.issuer.empty() ? std::nullopt : std::optional(load(options.issuer));
  const bool is_ticket = options.role == Role::ticket;
  traffic::CertificateSpec spec{
      .name = options.name.value_or(is_ticket ? "" : fs::path(stem).filename().string()),
      .curve = options.curve.value_or(issuer ? issuer->key.curve() : Curve::nist_p256),
      .implicit = options.implicit,
      .region = read_region(options),
      .crl_series =
          options.series.value_or(is_ticket ? traffic::pseudonym_series : traffic::authority_series)};
  set_validity(
      options,
      issuer ? dot2::Certificate(issuer->certificate).fields().validity : dot2::wire::Validity{0, UINT64_MAX},
      spec);
  set_permissions(options, spec);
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

int make_revocation_list(const RevocationListOptions& options) {
  using Kind = dot2::wire::RevocationList::Kind;
  const bool has_linkage = !options.devices.empty() || !options.groups.empty() || options.made_up_devices > 0;
  const Kind kind = has_linkage ? Kind::linkage : options.format == "ieee" ? Kind::hashes : Kind::etsi;
  if (has_linkage && !options.certificates.empty())
    throw Error("one list revokes either certificates or linkage values; make two");
  if (has_linkage && options.format == "etsi")
    throw Error("an ETSI revocation list has no linkage entries; give --format ieee");
  if (kind == Kind::etsi && options.delta)
    throw Error("an ETSI revocation list is always full; give --format ieee");

  const auto [issued, next_update] = times_of(options);
  dot2::wire::RevocationList list{
      .kind = kind,
      .is_full = !options.delta,
      .issued = issued,
      .next_update = next_update,
      .series = options.series.value_or(traffic::pseudonym_series),
      .period = options.period.value_or(traffic::period_at(issued - 3600 * link::its_second)),
      .devices = traffic::filler_entries(options.made_up_devices)};
  for (const std::string& device : options.devices)
    list.devices.push_back(traffic::linkage_entry(device, list.period));
  for (const std::string& group : options.groups)
    list.groups.push_back(traffic::linkage_entry(group, list.period));

  std::deque<dot2::Certificate> revoked;
  for (const std::string& name : options.certificates) {
    const dot2::Certificate& certificate = revoked.emplace_back(certificate_in(name));
    list.ids.push_back(
        crypto::bytes_of(certificate.fields().key.curve, certificate.hash())
            .last(kind == Kind::etsi ? dot2::wire::hashed_id8_bytes : dot2::wire::hashed_id10_bytes));
    if (!options.series) list.series = revoked.front().fields().crl_series;
    if (kind == Kind::hashes && certificate.fields().crl_series != list.series) {
      throw Error(fmt::format("{} is in series {}, so a list of series {} would not revoke it", name,
                              certificate.fields().crl_series, list.series));
    }
  }
  return save_list(options, traffic::sign_revocation_list(list, load(options.signer)));
}

int make_trust_list(const TrustListOptions& options) {
  const auto [issued, next_update] = times_of(options);
  traffic::TrustListSpec spec{!options.delta, static_cast<uint8_t>(options.sequence), issued, next_update};
  for (const std::string& name : options.added) spec.added.push_back(certificate_in(name));
  for (const std::string& name : options.deleted)
    spec.deleted.push_back(dot2::Certificate(certificate_in(name)).id());
  return save_list(options, traffic::sign_trust_list(spec, load(options.signer)));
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
  print(to_hex(traffic::sign_message(spec, load(options.signer))) + '\n');
  return 0;
}

}  // namespace v2xauth::cli

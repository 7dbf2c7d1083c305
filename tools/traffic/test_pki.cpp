#include "tools/traffic/test_pki.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "crypto/hash/hash.hpp"
#include "link/services/services.hpp"
#include "tools/traffic/list_writer.hpp"

namespace v2xauth::traffic {
namespace {

using namespace std::chrono_literals;

constexpr const char* root_file = "trust/root.oer";
constexpr const char* authority_file = "trust/authority.oer";
constexpr const char* authority_key_file = "authority.key";

}  // namespace

PkiProfile profile_of(const std::vector<uint64_t>& psids) {
  const auto european =
      std::ranges::count_if(psids, [](uint64_t psid) { return link::service_of(psid).is_etsi(); });
  if (psids.empty() || (european > 0 && european < std::ssize(psids))) return PkiProfile::mixed;
  return european > 0 ? PkiProfile::europe : PkiProfile::us;
}

namespace {

std::vector<PermissionSpec> those_of(PkiProfile profile, std::vector<PermissionSpec> permissions) {
  std::erase_if(permissions, [&](const PermissionSpec& held) {
    return profile != PkiProfile::mixed && profile_of({held.psid}) != profile;
  });
  return permissions;
}

}  // namespace

std::vector<PermissionSpec> root_permissions(PkiProfile profile) {
  return those_of(profile, {revocation_permission({false, {pseudonym_series, authority_series, 3}}),
                            {link::psid::etsi_crl, Bytes{0x01}},
                            {link::psid::etsi_trust_list, Bytes{0x01, 0x38}}});
}

std::vector<PermissionSpec> vehicle_permissions(PkiProfile profile) {
  return those_of(
      profile,
      {{link::psid::bsm}, {link::psid::cam, Bytes{1, 0, 0}}, {link::psid::denm, Bytes{1, 0xff, 0xff, 0xff}}});
}

PermissionSpec usual_permission(uint64_t psid) {
  constexpr std::array<std::array<std::string_view, 2>, 4> seen = {
      {{"spat", "0080013040"}, {"tim", "008001f040"}, {"map", "0080012040"}, {"ssm", "000001e040"}}};
  for (const auto& [name, ssp] : seen) {
    if (link::service_of(psid).name == name) return {.psid = psid, .opaque_ssp = from_hex(ssp)};
  }
  return {psid};
}

void complete_authority(CertificateSpec& spec, PkiProfile profile) {
  spec.is_european_authority = profile == PkiProfile::europe;
  // It signs its answers to requests for tickets, and its own requests (ETSI TS 102 941, annex B.5).
  if (spec.is_european_authority && spec.permissions.empty())
    spec.permissions = {{link::psid::etsi_certificate_request, Bytes{0x01, 0x32}}};
}

TestPki TestPki::create(WallTime now, Curve curve, PkiProfile profile) {
  const link::ItsTime start = link::to_its_time(now - 24h);
  // An ETSI SSP starts with its version, which the authority fixes.
  std::vector<RangeSpec> services = {
      {link::psid::bsm},
      {link::psid::cam, {0x01, 0xff, 0xfc}, {0xff, 0x00, 0x03}},
      {link::psid::denm, {0x01, 0xff, 0xff, 0xff}, {0xff, 0x00, 0x00, 0x00}},
  };
  for (const char* name : {"spat", "map", "tim", "srm", "ssm", "psm", "sdsm", "rtcm"})
    services.push_back({link::parse_psid(name).value()});
  const Credential root = issue({.name = "v2xauth test root",
                                 .start = start,
                                 .hours = 10 * hours_in_a_year,
                                 .permissions = root_permissions(profile),
                                 .issuing = {{.min_chain_length = 2}},
                                 .curve = curve},
                                nullptr);
  CertificateSpec authority{.name = "v2xauth test authority",
                            .start = start,
                            .hours = 5 * hours_in_a_year,
                            .issuing = {{services}},
                            .curve = curve,
                            .crl_series = profile == PkiProfile::europe ? uint16_t{0} : authority_series};
  complete_authority(authority, profile);
  return {root, issue(authority, &root)};
}

void TestPki::save(const std::filesystem::path& directory) const {
  std::error_code error;
  std::filesystem::create_directories(directory / "trust", error);
  if (error) throw Error("cannot create " + (directory / "trust").string() + ": " + error.message());
  write_file(directory / root_file, root.certificate);
  write_file(directory / authority_file, authority.certificate);
  write_file(directory / authority_key_file, authority.key.to_pem(), 0600);
}

Credential TestPki::load_authority(const std::filesystem::path& directory) {
  return load_credential(directory / authority_file, directory / authority_key_file);
}

CertificateSpec pseudonym_spec(const Credential& authority, const std::vector<PermissionSpec>& permissions,
                               WallTime now) {
  return {.start = link::to_its_time(now - 1h),
          .hours = 168,
          .permissions = permissions,
          .curve = authority.key.curve()};
}

Credential issue_pseudonym(const Credential& authority, const std::vector<PermissionSpec>& permissions,
                           WallTime now) {
  return issue(pseudonym_spec(authority, permissions, now), &authority);
}

namespace {

dot2::wire::LinkageEntry first_entry(const std::string& name) {
  const Bytes32 secret = crypto::sha256(as_bytes(name));
  dot2::wire::LinkageEntry entry{{{{.authority = 1}, {.authority = 2}}}, UINT16_MAX, pseudonyms_per_period};
  std::copy(secret.begin(), secret.begin() + 16, entry.seeds[0].value.begin());
  std::copy(secret.begin() + 16, secret.end(), entry.seeds[1].value.begin());
  return entry;
}

}  // namespace

uint16_t period_at(link::ItsTime time) {
  return static_cast<uint16_t>(time / (link::its_second * 7 * 24 * 3600));
}

dot2::wire::LinkageEntry linkage_entry(const std::string& name, uint16_t period) {
  dot2::wire::LinkageEntry entry = first_entry(name);
  entry.seeds = dot2::evolved(entry.seeds, period);
  return entry;
}

std::vector<dot2::wire::LinkageEntry> filler_entries(size_t count) {
  std::vector<dot2::wire::LinkageEntry> entries;
  while (entries.size() < count)
    entries.push_back(first_entry("\nmade up " + std::to_string(entries.size())));
  return entries;
}

LinkageSpec pseudonym_linkage(const std::string& device, uint16_t period, uint32_t index,
                              const std::string& group) {
  dot2::LinkageGenerator generator;
  LinkageSpec linkage{period, generator.values(linkage_entry(device, period).seeds, index, 1)[0]};
  if (group.empty()) return linkage;
  linkage.group_index = static_cast<uint32_t>(big_endian(ByteView(linkage.value).first(4)));
  linkage.group_value = generator.values(linkage_entry(group, period).seeds, linkage.group_index, 1)[0];
  return linkage;
}

}  // namespace v2xauth::traffic

#pragma once

#include <filesystem>

#include "tools/traffic/dot2_writer.hpp"

namespace v2xauth::traffic {

/// The CRL series numbers that the US PKI uses.
constexpr uint16_t pseudonym_series = 1;
constexpr uint16_t authority_series = 2;

/// Whose certificates a test PKI imitates. `mixed` serves both, as no real PKI does.
enum class PkiProfile : uint8_t { mixed, europe, us };

/// The profile of a certificate for these PSIDs, which is `mixed` if there are none.
PkiProfile profile_of(const std::vector<uint64_t>& psids);

/// The permissions that let a root sign its lists.
std::vector<PermissionSpec> root_permissions(PkiProfile profile = PkiProfile::mixed);
/// The permissions to sign CAMs, DENMs and BSMs, as far as the profile has them.
std::vector<PermissionSpec> vehicle_permissions(PkiProfile profile = PkiProfile::mixed);
/// With the opaque SSP that real roadside units hold for the PSID, if one has been seen, and otherwise with
/// none.
PermissionSpec usual_permission(uint64_t psid);
/// Adds what an authority of that profile has, besides its right to issue.
void complete_authority(CertificateSpec& spec, PkiProfile profile);

/// A throw-away root, and the authority below it that issues certificates for CAMs, DENMs and the US
/// services.
struct TestPki {
  Credential root;
  Credential authority;

  /// Valid from a day before `now`, for years.
  static TestPki create(WallTime now, Curve curve = Curve::nist_p256, PkiProfile profile = PkiProfile::mixed);
  /// Writes trust/root.oer, trust/authority.oer and authority.key. The root's key is not kept.
  void save(const std::filesystem::path& directory) const;
  /// The authority that save() wrote.
  static Credential load_authority(const std::filesystem::path& directory);
};

/// A pseudonym on the authority's curve that is valid for a week from an hour before `now`.
CertificateSpec pseudonym_spec(const Credential& authority, const std::vector<PermissionSpec>& permissions,
                               WallTime now);
Credential issue_pseudonym(const Credential& authority, const std::vector<PermissionSpec>& permissions,
                           WallTime now);

/// Linkage values for tests. The seeds of a device or a group are derived from its name, so that whoever
/// knows the name can revoke it. Periods are weeks.
constexpr uint8_t pseudonyms_per_period = 20;

uint16_t period_at(link::ItsTime time);

/// The entry that revokes all certificates of the device or group `name` from `period` on.
dot2::wire::LinkageEntry linkage_entry(const std::string& name, uint16_t period);

/// Entries that match no certificate, to make a list long.
std::vector<dot2::wire::LinkageEntry> filler_entries(size_t count);

LinkageSpec pseudonym_linkage(const std::string& device, uint16_t period, uint32_t index,
                              const std::string& group = {});

}  // namespace v2xauth::traffic

#pragma once

#include <filesystem>

#include "tools/traffic/dot2_writer.hpp"

namespace v2xauth::traffic {

/// The CRL series numbers that the US PKI uses.
constexpr uint16_t pseudonym_series = 1;
constexpr uint16_t authority_series = 2;

/// The permissions that let a root sign its trust list and both kinds of revocation list.
std::vector<PermissionSpec> root_permissions();
/// The permissions to sign CAMs, DENMs and BSMs.
std::vector<PermissionSpec> vehicle_permissions();

/// A throw-away root, and the authority below it that issues pseudonyms for CAMs, DENMs and BSMs.
struct TestPki {
  Credential root;
  Credential authority;

  /// Valid from a day before `now`, for years.
  static TestPki create(WallTime now, Curve curve = Curve::nist_p256);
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

}  // namespace v2xauth::traffic

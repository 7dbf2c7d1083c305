#pragma once

#include <filesystem>

#include "tools/traffic/dot2_writer.hpp"

namespace v2xauth::traffic {

/// A throw-away root, and the authority below it that issues pseudonyms for CAMs, DENMs and BSMs.
struct TestPki {
  Credential root;
  Credential authority;

  /// Valid from a day before `now`, for years.
  static TestPki create(WallTime now);

  /// Writes trust/root.oer, trust/authority.oer and authority.key. The root's key is not kept.
  void save(const std::filesystem::path& directory) const;
  /// The authority that save() wrote. Throws an Error that names the file.
  static Credential load_authority(const std::filesystem::path& directory);
};

/// A pseudonym that is valid for a week from an hour before `now`.
Credential issue_pseudonym(const Credential& authority, const std::vector<PermissionSpec>& permissions,
                           WallTime now);

}  // namespace v2xauth::traffic

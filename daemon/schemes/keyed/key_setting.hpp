#pragma once

#include <filesystem>
#include <optional>
#include <vector>

namespace v2xauth::keyed {

/// A key file, and the PSIDs that the operator allows it to sign for.
struct KeySetting {
  std::filesystem::path file;
  std::vector<uint64_t> psids;
  /// For a group, certificates with this PSID may sign key updates. If unset, none may.
  std::optional<uint64_t> update_psid;
  /// Where a group's key updates are saved, or empty for the default.
  std::filesystem::path update_file;

  bool operator==(const KeySetting&) const = default;
};

}  // namespace v2xauth::keyed

#pragma once

#include <filesystem>
#include <optional>
#include <vector>

namespace v2xauth::keyed {

/// A key file, and what the operator lets it speak for.
struct KeySetting {
  std::filesystem::path file;
  std::vector<uint64_t> psids;
  /// For a group: certificates that hold this PSID may replace its chain. Without it, none may.
  std::optional<uint64_t> update_psid;
  /// Empty for the default.
  std::filesystem::path update_file;

  bool operator==(const KeySetting&) const = default;
};

}  // namespace v2xauth::keyed

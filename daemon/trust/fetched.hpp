#pragma once

#include <algorithm>
#include <filesystem>
#include <map>
#include <vector>

#include "base/time.hpp"

/// The folder of the trust directory that `v2xauth trust update` writes. Nothing in it is an anchor by
/// itself, so whoever can write there still needs the signatures of the operator's anchors.
namespace v2xauth::trust {

constexpr std::string_view fetched_folder = "v2xauth-fetched";
constexpr std::string_view update_record_name = "last-update";

inline bool is_fetched(const std::filesystem::path& file) {
  return std::find(file.begin(), file.end(), fetched_folder) != file.end();
}

/// How the last update went, as the text file `last-update` holds it. Its first line is "v2xauth update
/// record, version 1". Each further line has a word and a value: `ran` and `succeeded` a time, `failure` a
/// message, `address` a URL, and `source` a file's name and the URL that it came from.
struct UpdateRecord {
  std::optional<WallTime> ran;
  /// When an update last ended without a failure.
  std::optional<WallTime> succeeded;
  std::vector<std::string> failures;
  /// The addresses that the operator last gave.
  std::vector<std::string> addresses;
  /// By the name of each fetched file, the URL that it came from.
  std::map<std::string, std::string> sources;

  /// Returns an empty record if there is none. Throws Error if it cannot be read, or is of a later version.
  static UpdateRecord read(const std::filesystem::path& trust_directory);
  std::string text() const;
};

}  // namespace v2xauth::trust

#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "trust/trust_file.hpp"

/// Reads the files of a trust directory, each beside the last good copy of what it held.
namespace v2xauth::trust {

/// Maps a file's absolute path to the certificates and lists that were last valid in it, concatenated.
using GoodCopies = std::map<std::string, std::shared_ptr<const Bytes>>;

struct FoundFile {
  /// `path` is shown to the operator, and `absolute_path` is the key in GoodCopies.
  std::string path;
  std::string absolute_path;
  /// False if the file is gone and only its last good copy is left.
  bool exists = true;
  /// `content.problem` also says why a file could not be read at all.
  TrustFile content;
  TrustFile copy;

  /// For a damaged file, the last good copy is used, together with any intact items in the file.
  bool is_damaged() const { return !content.problem.empty(); }
  /// Whether the file's name or content suggests a list, but it is unreadable and has no good copy.
  bool lacks_a_list() const;
  /// Whether `content` has replaced other certificates. A corrupted certificate can still parse, so it must
  /// then pass its own checks.
  bool has_new_certificates() const {
    return exists && !is_damaged() && copy.has_certificates() && *copy.bytes != *content.bytes;
  }
  void note_damaged_list(std::string_view reason) {
    content.problem = "its list cannot be applied: " + std::string(reason);
    content.may_hide_list = true;
  }
};

/// Throws Error only if the directory itself cannot be read.
std::vector<FoundFile> scan_trust_directory(const std::filesystem::path& directory, const GoodCopies& copies,
                                            ItemReader read_item);

/// Like scan_trust_directory(), for files that are given by name and content, and have no copies.
std::vector<FoundFile> parse_trust_files(const std::map<std::string, Bytes>& contents, ItemReader read_item);

/// Returns a hash that changes when a file is added, removed or modified, or the directory turns unreadable.
Bytes32 directory_stamp(const std::filesystem::path& directory);

/// Returns the folders and files in and below the directory. Those that cannot be read are left out.
std::set<std::filesystem::path> paths_below(const std::filesystem::path& directory);

}  // namespace v2xauth::trust

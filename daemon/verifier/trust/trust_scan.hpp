#pragma once

#include <map>

#include "verifier/trust/trust_file.hpp"

/// Reads the files of a trust directory, each beside the last good copy of what it held.
namespace v2xauth::verifier {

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
};

/// Throws Error only if the directory itself cannot be read.
std::vector<FoundFile> scan_trust_directory(const std::filesystem::path& directory, const GoodCopies& copies);

/// Like scan_trust_directory(), for files that are given by name and content, and have no copies.
std::vector<FoundFile> parse_trust_files(const std::map<std::string, Bytes>& contents);

/// Returns a hash that changes when a file is added, removed or modified, or the directory turns unreadable.
Bytes32 directory_stamp(const std::filesystem::path& directory);

}  // namespace v2xauth::verifier

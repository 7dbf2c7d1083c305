#pragma once

#include <map>

#include "verifier/trust/trust_file.hpp"

/// Reads the files of a trust directory, each beside the last good copy of what it held.
namespace v2xauth::verifier {

/// By a file's absolute path, the certificates and lists that were last found good in it, one after another.
using GoodCopies = std::map<std::string, std::shared_ptr<const Bytes>>;

struct FoundFile {
  /// As the operator knows it, and as GoodCopies does.
  std::string path;
  std::string absolute_path;
  /// False if only its copy is left.
  bool exists = true;
  /// `content.problem` also says why a file could not be read at all.
  TrustFile content;
  TrustFile copy;

  /// If so, its copy stands in, beside whatever is whole in it.
  bool is_damaged() const { return !content.problem.empty(); }
  /// Its name or content says that it is a list, and no good copy can stand in.
  bool lacks_a_list() const;
};

/// Throws Error only if the directory itself cannot be read.
std::vector<FoundFile> scan_trust_directory(const std::filesystem::path& directory, const GoodCopies& copies);

/// The same for files that are given by name and content, and have no copies.
std::vector<FoundFile> parse_trust_files(std::map<std::string, Bytes> contents);

/// It differs whenever a file there has come, gone or changed, or the directory cannot be read any more.
Bytes32 directory_stamp(const std::filesystem::path& directory);

}  // namespace v2xauth::verifier

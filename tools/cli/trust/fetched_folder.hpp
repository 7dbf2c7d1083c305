#pragma once

#include "base/files.hpp"
#include "trust/fetched.hpp"

namespace v2xauth::cli {

/// The only folder that an update writes. It is locked against other updates while this exists.
class FetchedFolder {
 public:
  /// Makes the folder if need be. Throws Error if it cannot be written, or another update is running.
  explicit FetchedFolder(const std::filesystem::path& trust_directory);

  /// Replaces a file at once, unless it has this content already. Throws Error if the daemon could not read
  /// it.
  void store(const std::string& name, ByteView content, const std::string& url);
  bool has(const std::string& name) const;
  void remove(const std::string& name);
  void save_record() const;

  trust::UpdateRecord record;

 private:
  std::filesystem::path path_;
  FileDescriptor lock_;
};

}  // namespace v2xauth::cli

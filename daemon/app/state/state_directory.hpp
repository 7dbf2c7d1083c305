#pragma once

#include <map>

#include "app/state/file_writer.hpp"
#include "base/files.hpp"

/// The directory that holds what a restart must not forget. docs/state.md has its format.
namespace v2xauth::app {

/// The content of each whole file whose name starts with `kind` and a dash, by the rest of its name. It
/// changes nothing, so any process may call it. A damaged file adds a warning, and gives null. Throws Error
/// if the directory is of a later version.
std::map<std::string, FileWriter::Content> read_state(const std::filesystem::path& directory,
                                                      std::string_view kind,
                                                      std::vector<std::string>& warnings);

/// A daemon's hold on its state directory.
class StateDirectory {
 public:
  /// Throws Error if it is of a later version, or another daemon has it. If it cannot be made, that is
  /// logged, and repair() tries again.
  explicit StateDirectory(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }
  /// False only if it is known that no daemon has run on it before.
  bool may_have_a_past() const { return may_have_a_past_; }

  /// Makes the files of one kind be exactly these. Only those that differ are written.
  void keep_exactly(const std::string& kind, const std::map<std::string, FileWriter::Content>& files);
  /// Writes a file that lies elsewhere. Until that has succeeded, a state file of this kind and name stands
  /// in. With an empty path, it stands in for good.
  void keep_elsewhere(const std::filesystem::path& path, ByteView content, const std::string& kind,
                      const std::string& name);

  /// Makes the directory again if it is missing, with all that was kept in it.
  void repair();

 private:
  std::filesystem::path file_of(const std::string& kind, const std::string& name) const;
  /// Returns why it failed, if it did.
  std::error_code create_and_lock();

  std::filesystem::path path_;
  FileDescriptor lock_;
  bool may_have_a_past_ = true;
  /// By kind and name.
  std::map<std::string, std::map<std::string, FileWriter::Content>> kept_;
  FileWriter writer_;
};

}  // namespace v2xauth::app

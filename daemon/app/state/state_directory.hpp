#pragma once

#include <map>

#include "app/state/file_writer.hpp"
#include "base/files.hpp"

/// The directory that holds what a restart must not forget. trace_format.hpp describes the file `duplicates`.
/// Each file KIND-NAME is its content and then the SHA-256 of that. It is written as KIND-NAME.new and
/// renamed, and a whole .new file counts. The content depends on the kind.
/// - copy: the original's absolute path, a zero byte, and its certificates and lists in binary.
/// - list: in network byte order, the PSID (4 bytes), the HashedId8 of the authority and of the CRACA that it
///   applies under, whether it has a series (1), that series (2), a count (1) and as many HashedId8 from the
///   anchor down to its signer, and the list's payload.
/// - authority, router: the certificate, in canonical OER or DER.
/// - updates: the text of an update_file.
/// - retired: nothing, since the name is that of the key.
namespace v2xauth::app {

/// Reads every file named KIND-NAME, and returns the contents by NAME. Nothing is written, so any process may
/// call this. A damaged file adds a warning and gives null. Throws Error if the directory is of a later
/// version.
std::map<std::string, FileWriter::Content> read_state(const std::filesystem::path& directory,
                                                      std::string_view kind,
                                                      std::vector<std::string>& warnings);

/// Locks the state directory for one daemon, and writes its files.
class StateDirectory {
 public:
  /// Throws Error if the directory is of a later version, or another daemon has locked it. A failure to
  /// create it is only logged, and repair() tries again.
  explicit StateDirectory(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }
  /// False only if it is certain that no daemon has used the directory before.
  bool may_have_a_past() const { return may_have_a_past_; }

  /// Replaces all files of one kind with `files`. Only files that differ are written.
  void keep_exactly(const std::string& kind, const std::map<std::string, FileWriter::Content>& files);
  /// Writes a file outside the state directory. Until that succeeds, a state file of this kind and name holds
  /// the content. With an empty path, only the state file is written.
  void keep_elsewhere(const std::filesystem::path& path, ByteView content, const std::string& kind,
                      const std::string& name);

  /// Recreates the directory and its files if it is missing.
  void repair();

 private:
  std::filesystem::path file_of(const std::string& kind, const std::string& name) const;
  std::error_code create_and_lock();

  std::filesystem::path path_;
  FileDescriptor lock_;
  bool may_have_a_past_ = true;
  /// The content of each file, by kind and name.
  std::map<std::string, std::map<std::string, FileWriter::Content>> kept_;
  FileWriter writer_;
};

}  // namespace v2xauth::app

#pragma once

#include "app/journal/database.hpp"
#include "app/journal/entries.hpp"
#include "app/journal/settings.hpp"
#include "v2xauth.pb.h"

namespace v2xauth::app {

inline std::filesystem::path journal_path(const std::filesystem::path& state_directory) {
  return state_directory / "journal.sqlite";
}

/// The journal on disk, which docs/reference/state.md describes. It locks the file. A journal of a later
/// version is an Error, and every other failure a DatabaseError.
class JournalFile {
 public:
  JournalFile(const std::filesystem::path& path, bool may_create);

  /// What is added can be read at once, and lasts from the next commit().
  void add(const JournalEntries& entries);
  /// Also removes the oldest of what is beyond the limits.
  void commit(const JournalSettings& limits, WallTime now);

  v1::JournalPage read(const v1::GetJournal& request);

 private:
  using Counts = std::map<Series, uint64_t>;

  static std::string encode(const Counts& counts);
  static Counts decode(const std::string& blob);
  void note_name(const std::string& sender, const std::string& name);
  int64_t used_bytes();
  void remove_before(int64_t minute);
  void make_room(int64_t most_bytes);

  Database database_;
  /// What the kept frames take, once it has been needed.
  std::optional<int64_t> frame_bytes_;
  int64_t cutoff_hour_ = 0;

  friend class JournalQuery;
};

}  // namespace v2xauth::app

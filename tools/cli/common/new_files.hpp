#pragma once

#include "schemes/keyed/key_files.hpp"

/// Helpers for writing files without overwriting a key.
namespace v2xauth::cli {

/// Throws Error if the file that the flag names holds a key.
void refuse_to_replace_key(std::string_view flag, const std::string& path);

/// The files that share the stem NAME. Either all of them are created, or none.
class NewFiles : Pinned {
 public:
  /// `name` may end in the extension of a key or a certificate. Throws Error if any of the files exists.
  NewFiles(const std::string& name, std::initializer_list<const char*> endings);
  ~NewFiles();

  const std::string& stem() const { return stem_; }
  void add_key(const char* ending, const keyed::KeyFile& key);
  void add(const char* ending, ByteView content, mode_t permissions = 0644);
  /// Keeps the files, and returns their names for use in a message.
  std::string keep();

 private:
  std::string stem_;
  std::vector<std::string> made_;
};

}  // namespace v2xauth::cli

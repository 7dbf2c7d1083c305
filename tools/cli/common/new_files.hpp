#pragma once

#include "schemes/keyed/key_files.hpp"

/// Writing files without destroying a key.
namespace v2xauth::cli {

/// Throws Error if the file that the flag names holds a key.
void refuse_to_replace_key(std::string_view flag, const std::string& path);

/// The files of one NAME, which are made all or not at all.
class NewFiles {
 public:
  /// The name may have the ending of a key or a certificate. Throws Error if any of the files exists.
  NewFiles(const std::string& name, std::initializer_list<const char*> endings);
  NewFiles(const NewFiles&) = delete;
  NewFiles& operator=(const NewFiles&) = delete;
  ~NewFiles();

  const std::string& stem() const { return stem_; }
  void add_key(const char* ending, const keyed::KeyFile& key);
  void add(const char* ending, ByteView content, mode_t permissions = 0644);
  /// Returns their names, for a sentence.
  std::string keep();

 private:
  std::string stem_;
  std::vector<std::string> made_;
};

}  // namespace v2xauth::cli

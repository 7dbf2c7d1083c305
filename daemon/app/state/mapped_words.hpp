#pragma once

#include <filesystem>

#include "base/files.hpp"

namespace v2xauth::app {

/// A file of 64-bit words that is mapped into memory. A store takes no system call, and yet outlasts the
/// process, since the kernel holds the page. A process has one at a time.
///
/// If the file is cut short or its disk fails, a store would end the process with SIGBUS. Instead, memory
/// takes the file's place, and is_detached() says so.
class MappedWords : Pinned {
 public:
  /// Replaces the file with these words, which are on the disk when it returns. Throws Error.
  MappedWords(const std::filesystem::path& path, std::span<const uint64_t> words);
  ~MappedWords();

  /// Volatile, so that stores reach the file in the order in which they are written.
  std::span<volatile uint64_t> words() const { return {start_, size_}; }

  /// Adds zeros, and may move the words. Returns false if the disk has no room.
  bool grow_to(size_t size);
  /// Hands all pages back to the kernel's cache, which keeps what was stored in them. Then asks the kernel to
  /// read ahead the `count` words from `first`, which are the next to be used.
  void move_on_to(size_t first, size_t count);
  /// Waits for the disk, and returns whether everything was written.
  bool flush();
  /// True if stores no longer reach the file at the path. The check makes system calls.
  bool is_detached() const;

 private:
  bool map(size_t size);

  std::filesystem::path path_;
  FileDescriptor file_;
  uint64_t* start_ = nullptr;
  size_t size_ = 0;
};

}  // namespace v2xauth::app

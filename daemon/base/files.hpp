#pragma once

#include <sys/types.h>

#include <filesystem>
#include <utility>

#include "base/handle.hpp"
#include "base/memory/secret.hpp"

namespace v2xauth {

/// Owns a file descriptor. A negative one is "none".
class FileDescriptor {
 public:
  FileDescriptor() = default;
  explicit FileDescriptor(int descriptor) : descriptor_(descriptor) {}
  FileDescriptor(FileDescriptor&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~FileDescriptor();

  int get() const { return descriptor_; }
  explicit operator bool() const { return descriptor_ >= 0; }
  /// For a new owner.
  int release() { return std::exchange(descriptor_, -1); }

 private:
  int descriptor_ = -1;
};

/// For both, "-" is standard input. Opening throws an Error that names the input.
std::string input_name(const std::string& path);
FileDescriptor open_input(const std::string& path);

/// Throws an Error that names the file if it cannot be read or holds more than `max_bytes`.
Bytes read_file(const std::filesystem::path& path, size_t max_bytes);

/// The same for text that holds a key, as UTF-8 without a byte-order mark. Its own buffers are wiped.
SecretBytes read_secret_text(const std::filesystem::path& path, size_t max_bytes);
/// Throws an Error that says what to do if all users have access to the file, or its group may change it.
void require_private(const std::filesystem::path& path);

/// It differs whenever the file is written, replaced or given other permissions. Empty if there is none.
std::string file_stamp(const std::filesystem::path& path);

/// Throws an Error that names the file if it exists, or cannot be written. Nothing is then left of a new one.
void create_file(const std::filesystem::path& path, ByteView content, mode_t permissions);
/// Replaces the file, or throws an Error that names it.
void write_file(const std::filesystem::path& path, ByteView content, mode_t permissions = 0644);

/// The same, but even a power cut leaves either the old content or the new.
void replace_file(const std::filesystem::path& path, ByteView content);
/// Where that writes the new content first.
inline std::filesystem::path draft_of(std::filesystem::path path) { return path += ".new"; }

}  // namespace v2xauth

#pragma once

#include <sys/types.h>

#include <filesystem>
#include <utility>

#include "base/handle.hpp"
#include "base/memory/secret.hpp"

namespace v2xauth {

/// Owns a file descriptor. A negative value means none.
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
  /// Gives up ownership without closing the descriptor.
  int release() { return std::exchange(descriptor_, -1); }

 private:
  int descriptor_ = -1;
};

/// In both functions, "-" is standard input. open_input() throws an Error that names the input.
std::string input_name(const std::string& path);
FileDescriptor open_input(const std::string& path);

/// Throws an Error that names the file if it cannot be read or holds more than `max_bytes`.
Bytes read_file(const std::filesystem::path& path, size_t max_bytes);

/// Like read_file(), for a key. These three wipe their own buffers.
SecretBytes read_secret_bytes(const std::filesystem::path& path, size_t max_bytes);
/// Both return UTF-8 without a byte-order mark.
SecretBytes as_secret_text(ByteView content);
SecretBytes read_secret_text(const std::filesystem::path& path, size_t max_bytes);
/// Throws an Error with advice if the file is world-readable, world-writable or group-writable.
void require_private(const std::filesystem::path& path);

/// Returns text that changes when the file is written, replaced or given other permissions. Empty if missing.
std::string file_stamp(const std::filesystem::path& path);

/// Throws an Error that names the file if it exists or cannot be written. A partly written file is removed.
void create_file(const std::filesystem::path& path, ByteView content, mode_t permissions);
/// Replaces the file, or throws an Error that names it.
void write_file(const std::filesystem::path& path, ByteView content, mode_t permissions = 0644);

/// Like write_file(), but atomic: even a power cut leaves either the old content or the new.
void replace_file(const std::filesystem::path& path, ByteView content);
/// The temporary file that replace_file() writes first.
inline std::filesystem::path draft_of(std::filesystem::path path) { return path += ".new"; }

}  // namespace v2xauth

#pragma once

#include <sys/types.h>

#include <filesystem>
#include <utility>

#include "base/bytes.hpp"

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

 private:
  int descriptor_ = -1;
};

/// Throws an Error that names the file if it cannot be read or holds more than `max_bytes`.
Bytes read_file(const std::filesystem::path& path, size_t max_bytes);

/// Replaces the file, or throws an Error that names it.
void write_file(const std::filesystem::path& path, ByteView content, mode_t permissions = 0644);

}  // namespace v2xauth

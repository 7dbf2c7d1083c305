#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/error.hpp"
#include "base/files.hpp"

struct z_stream_s;

namespace v2xauth::io {

struct InputSettings {
  /// Called whenever a read is about to sleep.
  std::function<void()> before_waiting;
  /// Once this function returns true, a read throws Interrupted.
  std::function<bool()> is_stopped;
  /// The name to use in errors, if the path would mean nothing to the user.
  std::string name;
};

struct Interrupted : Error {
  using Error::Error;
};

/// Reads a file or pipe from front to back, and decompresses it if it is in gzip format.
class InputStream {
 public:
  /// "-" is standard input.
  InputStream(const std::string& path, InputSettings settings);

  const std::string& name() const { return name_; }

  /// The share of the file that has been read, above 0 and at most 1. Absent for a pipe.
  std::optional<double> fraction_read() const;

  /// Returns at least the first `count` bytes, unless the input is shorter. Call it only before read().
  ByteView peek(size_t count);
  /// Returns up to `at_most` bytes, and none only at the end. The view is valid until the next call.
  ByteView read(size_t at_most = SIZE_MAX);

 private:
  /// Both functions return how many bytes of `space` they filled, which is 0 only at the end.
  size_t read_from_file(std::span<uint8_t> space);
  size_t decompress(std::span<uint8_t> space);

  bool fill();
  void start_decompressing();

  std::string name_;
  FileDescriptor file_;
  InputSettings settings_;
  Bytes buffer_;
  size_t begin_ = 0;
  size_t end_ = 0;

  std::shared_ptr<z_stream_s> gzip_;
  Bytes compressed_;
  bool between_members_ = false;
};

}  // namespace v2xauth::io

#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/error.hpp"
#include "base/files.hpp"

namespace v2xauth::io {

struct InputSettings {
  /// Called whenever a read is about to sleep.
  std::function<void()> before_waiting;
  /// Once this function returns true, a read throws Interrupted.
  std::function<bool()> is_stopped;
  /// The name to use in errors, if the path would mean nothing to the user.
  std::string name;
  /// The field of CSV or JSON lines that holds the packets. If empty, there must be only one that does.
  std::string field;
};

struct Interrupted : Error {
  using Error::Error;
};

/// Reads a file or pipe from front to back. It unpacks a compressed file, and an archive of one file.
class InputStream : Pinned {
 public:
  /// "-" is standard input.
  InputStream(const std::string& path, InputSettings settings);
  ~InputStream();

  const std::string& name() const { return name_; }
  const InputSettings& settings() const { return settings_; }

  /// The share of the file that has been read, above 0 and at most 1. Absent for a pipe.
  std::optional<double> fraction_read() const;

  /// Returns at least the first `count` bytes, unless the input is shorter. Call it only before read().
  ByteView peek(size_t count);
  /// Returns up to `at_most` bytes, and none only at the end. The view is valid until the next call.
  ByteView read(size_t at_most = SIZE_MAX);

 private:
  static constexpr size_t most_layers = 3;

  /// Returns how many bytes of `space` it has filled, which is 0 only at the end.
  size_t read_from_file(std::span<uint8_t> space);
  size_t read_through(size_t layers, std::span<uint8_t> space);
  bool fill();

  std::string name_;
  FileDescriptor file_;
  InputSettings settings_;
  Bytes buffer_;
  size_t begin_ = 0;
  size_t end_ = 0;

  uint64_t packed_bytes_ = 0;
  std::array<uint64_t, most_layers> unpacked_bytes_{};
  /// Each reads from the one before it, as for a compressed capture in a zip file.
  std::vector<std::unique_ptr<class Unpacker>> unpackers_;
};

}  // namespace v2xauth::io

#pragma once

#include <functional>
#include <string>

#include "base/files.hpp"

namespace v2xauth::io {

/// A file or pipe, read from front to back.
class InputStream {
 public:
  /// "-" is standard input. `before_waiting` is called whenever a read is about to sleep.
  InputStream(const std::string& path, std::function<void()> before_waiting);

  const std::string& name() const { return name_; }

  /// The first `count` bytes or more, unless the input is shorter. They are still to be read.
  ByteView peek(size_t count);
  /// What is at hand, up to `at_most` bytes; empty only at the end. The view lasts until the next call.
  ByteView read(size_t at_most = SIZE_MAX);

 private:
  bool fill();

  std::string name_;
  FileDescriptor file_;
  std::function<void()> before_waiting_;
  Bytes buffer_;
  size_t begin_ = 0;
  size_t end_ = 0;
};

}  // namespace v2xauth::io

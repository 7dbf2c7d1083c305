#pragma once

#include <archive.h>

#include <functional>

#include "base/bytes.hpp"
#include "base/handle.hpp"

namespace v2xauth::io {

/// Takes one layer of compression or archive off a stream. Failures are Errors that name the file.
class Unpacker : Pinned {
 public:
  /// Fills some of the space, and returns how many bytes that is. 0 is the end.
  using Read = std::function<size_t(std::span<uint8_t>)>;

  static bool is_packed(ByteView start);

  /// `start` is what has been read from `source` already.
  Unpacker(std::string name, Bytes start, Read source);
  size_t read(std::span<uint8_t> space);

 private:
  static la_ssize_t supply(archive* reader, void* self, const void** bytes);
  /// Returns false if the archive has no further file.
  bool find_next_file();
  [[noreturn]] void fail() const;

  std::string name_;
  Bytes packed_;
  Read source_;
  bool has_supplied_start_ = false;
  bool has_source_ended_ = false;
  bool has_ended_ = false;
  /// An exception must not pass through libarchive's C code, so it is saved for fail().
  std::exception_ptr failure_;
  Handle<archive, archive_read_free> archive_{archive_read_new()};
};

}  // namespace v2xauth::io

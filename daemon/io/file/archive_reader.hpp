#pragma once

#include <archive.h>

#include "io/file/unpacker.hpp"

namespace v2xauth::io {

/// Unpacks bzip2, xz, zstd and LZ4, and the only file in a zip or tar archive.
class ArchiveReader final : public Unpacker {
 public:
  static bool recognises(ByteView start);

  ArchiveReader(std::string name, Bytes start, Read source);
  size_t read(std::span<uint8_t> space) override;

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

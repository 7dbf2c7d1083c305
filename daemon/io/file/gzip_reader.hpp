#pragma once

#include <zlib.h>

#include "io/file/unpacker.hpp"

namespace v2xauth::io {

/// Unpacks gzip (RFC 1952), in which capture tools write. libarchive would not check the checksum, and would
/// drop the last 64 KiB of a file that a power cut has left unfinished.
class GzipReader final : public Unpacker {
 public:
  static constexpr std::string_view magic = "\x1f\x8b";

  GzipReader(std::string name, Bytes start, Read source);
  ~GzipReader() override;
  size_t read(std::span<uint8_t> space) override;

 private:
  /// Returns false at the end of the source.
  bool await_input();

  std::string name_;
  Bytes packed_;
  Read source_;
  z_stream stream_{};
  /// The result of the last inflate(). A failure waits here until the bytes before it have been read.
  int status_ = Z_OK;
};

}  // namespace v2xauth::io

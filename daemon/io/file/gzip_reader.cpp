#include "io/file/gzip_reader.hpp"

#include <fmt/format.h>

#include "base/error.hpp"

namespace v2xauth::io {

GzipReader::GzipReader(std::string name, Bytes start, Read source)
    : name_(std::move(name)), packed_(std::move(start)), source_(std::move(source)) {
  constexpr int with_gzip_header = 16;
  if (inflateInit2(&stream_, MAX_WBITS + with_gzip_header) != Z_OK) throw std::bad_alloc();
  stream_.next_in = packed_.data();
  stream_.avail_in = static_cast<uInt>(packed_.size());
}

GzipReader::~GzipReader() { inflateEnd(&stream_); }

bool GzipReader::await_input() {
  if (stream_.avail_in > 0) return true;
  packed_.resize(packed_block_bytes);
  stream_.next_in = packed_.data();
  stream_.avail_in = static_cast<uInt>(source_(packed_));
  return stream_.avail_in > 0;
}

size_t GzipReader::read(std::span<uint8_t> space) {
  stream_.next_out = space.data();
  stream_.avail_out = static_cast<uInt>(space.size());
  while (stream_.avail_out == space.size()) {
    if (status_ == Z_STREAM_END) {
      // Another member may follow, or the zeros with which a file was padded.
      for (; await_input() && *stream_.next_in == 0; --stream_.avail_in) ++stream_.next_in;
      if (stream_.avail_in == 0) return 0;
      inflateReset(&stream_);
    } else if (status_ == Z_BUF_ERROR) {
      if (!await_input()) throw Error(name_ + " is cut off; all that stands before the cut has been read");
    } else if (status_ != Z_OK) {
      throw Error(
          fmt::format("{} is damaged: {}", name_, stream_.msg != nullptr ? stream_.msg : zError(status_)));
    }
    status_ = inflate(&stream_, Z_NO_FLUSH);
  }
  return space.size() - stream_.avail_out;
}

}  // namespace v2xauth::io

#pragma once

#include <cstdio>
#include <map>

#include "base/bytes.hpp"
#include "base/handle.hpp"
#include "base/time.hpp"

namespace v2xauth::cli {

struct CommentedFrame {
  uint16_t link_type = 0;
  Bytes bytes;
  size_t original_length = 0;
  WallTime time;
  std::vector<std::string> comments;
};

/// Throws an Error that names the file.
class PcapngWriter {
 public:
  explicit PcapngWriter(std::string path);

  void write(const CommentedFrame& frame);
  void flush();

 private:
  uint32_t interface_for(uint16_t link_type);
  void write_block(uint32_t type, ByteView body);
  static void close(FILE* file) { std::ignore = std::fclose(file); }

  std::string path_;
  Handle<FILE, close> file_;
  std::map<uint16_t, uint32_t> interfaces_;
};

/// Adds zeros up to a multiple of four bytes.
Bytes padded(ByteView bytes);

}  // namespace v2xauth::cli

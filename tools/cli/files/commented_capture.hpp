#pragma once

#include <cstdio>
#include <deque>
#include <map>

#include "base/handle.hpp"
#include "pipeline/pipeline.hpp"

namespace v2xauth::cli {

/// Writes frames to a pcapng file, each with its outcome as a comment. Throws an Error that names the file.
class CommentedCapture {
 public:
  explicit CommentedCapture(std::string path);

  /// Keeps the frame until its record comes. Records come in the same order.
  void hold(const link::Frame& frame);
  void write(const scheme::Record& record);
  void flush();

 private:
  struct Held {
    uint16_t link_type;
    Bytes bytes;
    size_t original_length;
  };

  uint32_t interface_for(uint16_t link_type);
  void write_block(uint32_t type, ByteView body);
  static void close(FILE* file) { std::ignore = std::fclose(file); }

  std::string path_;
  Handle<FILE, close> file_;
  std::deque<Held> held_;
  std::map<uint16_t, uint32_t> interfaces_;
};

}  // namespace v2xauth::cli

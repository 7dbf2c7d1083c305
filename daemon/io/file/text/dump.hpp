#pragma once

#include "base/bytes.hpp"

namespace v2xauth::io {

/// Collects one frame from a dump with offsets, as Wireshark, text2pcap, tcpdump, xxd, od and hexdump -C
/// write it.
class Dump {
 public:
  /// Returns nothing unless the line is a row. It may have some words before its offset, as in a log.
  static std::optional<Dump> start(std::string_view line);

  /// Returns false if the line is not a further row.
  bool add(std::string_view line);

  const Bytes& bytes() const { return bytes_; }
  /// A row's offset has not been that of the bytes before it.
  bool has_gap() const { return has_gap_; }

 private:
  struct Row {
    std::string_view offset;
    bool has_colon;
    Bytes bytes;
  };

  static std::optional<Row> read_row(std::string_view line, size_t words_before);

  Bytes bytes_;
  size_t words_before_ = 0;
  size_t offset_digits_ = 0;
  size_t first_offset_ = 0;
  /// The second row's offset shows this, and so where the column of text starts.
  size_t row_bytes_ = 0;
  int base_ = 16;
  /// A line with only * stands for rows that equal the one before.
  bool has_left_out_rows_ = false;
  bool has_gap_ = false;
};

}  // namespace v2xauth::io

#pragma once

#include "scheme/record_text.hpp"

namespace v2xauth::cli {

/// Writes to standard output at once. Throws Error if it cannot, as on a full disk.
void print(std::string_view text);

/// Prints records in large writes of whole lines.
class RecordPrinter {
 public:
  explicit RecordPrinter(io::RecordFormat format) : format_(format) {}

  void add(const schemes::Record& record);
  void flush();

 private:
  io::RecordFormat format_;
  std::string lines_;
};

}  // namespace v2xauth::cli

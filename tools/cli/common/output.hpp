#pragma once

#include "scheme/record.hpp"

namespace v2xauth::cli {

/// Writes to standard output at once. Throws Error if it cannot, as on a full disk.
void print(std::string_view text);

/// Prints records in large writes of whole lines.
class RecordPrinter {
 public:
  explicit RecordPrinter(scheme::RecordFormat format) : format_(format) {}

  void add(const scheme::Record& record);
  void flush();

 private:
  scheme::RecordFormat format_;
  std::string lines_;
};

}  // namespace v2xauth::cli

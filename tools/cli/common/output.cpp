#include "tools/cli/common/output.hpp"

#include <cstdio>

#include "base/error.hpp"

namespace v2xauth::cli {

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw_errno("cannot write to standard output");
  }
}

void RecordPrinter::add(const scheme::Record& record) {
  constexpr size_t write_bytes = 65536;
  scheme::append_record(lines_, record, format_);
  if (lines_.size() >= write_bytes) flush();
}

void RecordPrinter::flush() {
  print(lines_);
  lines_.clear();
}

}  // namespace v2xauth::cli

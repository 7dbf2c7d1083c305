#pragma once

#include <functional>
#include <string>

#include "base/bytes.hpp"

namespace v2xauth::cli {

enum class MessageForm : uint8_t {
  /// The whole input, byte for byte.
  whole,
  /// One on each line that is not blank, as UTF-8 without its line end.
  lines,
  /// One message in hex on each line. Text after # or // is ignored.
  hex,
};

struct MessageReader {
  /// Gets each payload. An Error that it throws is passed on with the file and line in front.
  std::function<void(Bytes)> on_message;
  /// Called before each read, since that may have to wait.
  std::function<void()> on_pause;

  /// "-" is standard input.
  void read(const std::string& file, MessageForm form) const;
};

}  // namespace v2xauth::cli

#pragma once

#include "base/bytes.hpp"

namespace v2xauth::verifier {

struct Decoded {
  Bytes bytes;
  /// Why the text was not decoded to its end, if so. `bytes` then has what came before.
  const char* problem = nullptr;
  /// The text that was not decoded may be a list.
  bool may_hide_list = false;
};

/// The bytes that a file of hex, base64 or PEM stands for, or else the file itself. Certificates and lists
/// start with bytes that no text does, so one form cannot be mistaken for another. Text may have comments
/// after #.
Decoded without_text_encoding(Bytes content);

}  // namespace v2xauth::verifier

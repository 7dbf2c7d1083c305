#pragma once

#include "base/bytes.hpp"

namespace v2xauth::verifier {

struct Decoded {
  Bytes bytes;
  /// Why the text was not decoded to its end, if so. `bytes` then has what came before.
  const char* problem = nullptr;
  /// True if the text that was not decoded may hold a revocation or trust list.
  bool may_hide_list = false;
};

/// Decodes a file of hex, base64 or PEM, and returns any other file unchanged. Certificates and lists start
/// with bytes that no text does, so the forms cannot be confused. Text may have comments after #.
Decoded without_text_encoding(Bytes content);

}  // namespace v2xauth::verifier

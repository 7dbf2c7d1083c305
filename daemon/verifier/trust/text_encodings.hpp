#pragma once

#include "base/bytes.hpp"

namespace v2xauth::verifier {

struct Decoded {
  Bytes bytes;
  /// The text stops being hex or base64, and `bytes` is what came before that.
  bool breaks_off = false;
  /// Between blocks of X.509 in PEM there is hex or base64, which was passed over.
  bool has_stray_item = false;
};

/// The bytes that a file of hex or base64 stands for, or else the file itself. Certificates and lists
/// start with bytes that no text does, so one form cannot be mistaken for another. Text may have comments
/// after #, and PEM's lines.
Decoded without_text_encoding(Bytes content);

}  // namespace v2xauth::verifier

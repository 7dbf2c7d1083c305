#pragma once

#include "base/bytes.hpp"

namespace v2xauth::trust {

/// The bytes that a file of hex or base64 stands for, or else the file itself. Certificates and lists
/// start with bytes that no text does, so one form cannot be mistaken for another.
Bytes without_text_encoding(Bytes content);

}  // namespace v2xauth::trust

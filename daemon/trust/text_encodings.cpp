#include "trust/text_encodings.hpp"

#include <openssl/evp.h>

#include <sstream>

#include "base/text.hpp"

namespace v2xauth::trust {
namespace {

/// Takes several pieces one after another, each with its own padding, and with or without PEM's lines.
std::optional<Bytes> from_base64(const std::string& text) {
  std::string digits;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (!trimmed(line).starts_with("-----")) digits += trimmed(line);
  }
  if (digits.size() % 4 != 0) return std::nullopt;
  Bytes bytes;
  for (size_t start = 0; start < digits.size(); start += 4) {
    const std::string_view group = std::string_view(digits).substr(start, 4);
    std::array<uint8_t, 3> decoded{};
    if (EVP_DecodeBlock(decoded.data(), as_bytes(group).data(), 4) != 3) return std::nullopt;
    append(bytes, ByteView(decoded).first(group.ends_with("==") ? 1 : group.ends_with('=') ? 2 : 3));
  }
  return bytes;
}

}  // namespace

Bytes without_text_encoding(Bytes content) {
  const std::string text = decode_text(content);
  if (auto bytes = from_hex(text)) return *bytes;
  if (auto bytes = from_base64(text)) return *bytes;
  return content;
}

}  // namespace v2xauth::trust

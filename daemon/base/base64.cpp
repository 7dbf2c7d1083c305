#include "base/base64.hpp"

#include <openssl/evp.h>

#include <array>
#include <string>

#include "base/text.hpp"

namespace v2xauth {

Bytes read_base64(std::string_view& text) {
  Bytes bytes;
  for (text = trimmed(text); !text.empty(); text = trimmed(text)) {
    std::string_view rest = text;
    std::string digits;
    for (; digits.size() < 4 && !rest.empty(); rest = trimmed(rest.substr(1))) digits += rest[0];
    if (digits.size() > 1) digits.resize(4, '=');
    std::array<uint8_t, 3> group{};
    if (digits.size() < 4 || EVP_DecodeBlock(group.data(), as_bytes(digits).data(), 4) != 3) break;
    append(bytes, ByteView(group).first(digits[2] == '=' ? 1 : digits[3] == '=' ? 2 : 3));
    text = rest;
  }
  return bytes;
}

}  // namespace v2xauth

#include "verifier/trust/text_encodings.hpp"

#include <openssl/evp.h>

#include <sstream>

#include "base/text.hpp"
#include "schemes/send/x509.hpp"

namespace v2xauth::verifier {
namespace {

std::string without_comments(const std::string& text) {
  std::string kept;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (!trimmed(line).starts_with("-----")) kept.append(line, 0, line.find('#')).push_back('\n');
  }
  return kept;
}

/// Takes several pieces one after another, each with its own padding. The last may lack it.
Decoded from_base64(std::string digits) {
  std::erase_if(digits,
                [](char digit) { return digit == ' ' || digit == '\t' || digit == '\r' || digit == '\n'; });
  while (digits.size() % 4 > 1) digits += '=';
  Decoded decoded;
  for (size_t start = 0; start < digits.size() && !decoded.breaks_off; start += 4) {
    const std::string_view group = std::string_view(digits).substr(start, 4);
    std::array<uint8_t, 3> bytes{};
    decoded.breaks_off = group.size() < 4 || EVP_DecodeBlock(bytes.data(), as_bytes(group).data(), 4) != 3;
    if (!decoded.breaks_off)
      append(decoded.bytes, ByteView(bytes).first(group.ends_with("==") ? 1 : group.ends_with('=') ? 2 : 3));
  }
  return decoded;
}

bool starts_like_an_item(ByteView bytes) {
  return !bytes.empty() &&
         (bytes[0] == 0x00 || bytes[0] == 0x03 || bytes[0] == 0x80 || send::x509::starts_like_der(bytes));
}

/// OpenSSL's prose has hex too, but with colons.
bool is_encoded_item(std::string_view line) {
  constexpr size_t least_bytes = 12;
  if (line.find(':') != std::string_view::npos) return false;
  line = line.substr(0, line.find('#'));
  const Bytes bytes = from_hex(line).value_or(from_base64(std::string(line)).bytes);
  return bytes.size() >= least_bytes && starts_like_an_item(bytes);
}

/// OpenSSL's tools put prose around the blocks, and keys beside them. Text without X.509 stays whole.
std::string only_pem_blocks(const std::string& text, bool& has_stray_item) {
  if (text.find("-----BEGIN CERTIFICATE-----") == std::string::npos &&
      text.find("-----BEGIN X509 CRL-----") == std::string::npos)
    return text;
  std::string kept;
  enum class Place : uint8_t { outside, wanted, unwanted } place = Place::outside;
  for (const std::string_view line : split_lines(text)) {
    const auto has = [&](std::string_view word) { return line.find(word) != std::string_view::npos; };
    if (has("-----BEGIN")) {
      place = has("KEY") || has("PARAMETERS") || has("REQUEST") ? Place::unwanted : Place::wanted;
    } else if (has("-----")) {
      place = Place::outside;
    } else if (place == Place::wanted) {
      kept.append(line).push_back('\n');
    } else if (place == Place::outside) {
      has_stray_item = has_stray_item || is_encoded_item(line);
    }
  }
  return kept;
}

Decoded decode(const std::string& text, Bytes content) {
  std::string_view rest = text;
  Bytes from_digits = read_hex(rest);
  if (rest.empty() || starts_like_an_item(from_digits)) return {std::move(from_digits), !rest.empty()};
  Decoded decoded = from_base64(text);
  return starts_like_an_item(decoded.bytes) ? decoded : Decoded{std::move(content)};
}

}  // namespace

Decoded without_text_encoding(Bytes content) {
  if (starts_like_an_item(content)) return {std::move(content)};
  bool has_stray_item = false;
  const std::string text = without_comments(only_pem_blocks(decode_text(content), has_stray_item));
  Decoded decoded = decode(text, std::move(content));
  decoded.has_stray_item = has_stray_item;
  return decoded;
}

}  // namespace v2xauth::verifier

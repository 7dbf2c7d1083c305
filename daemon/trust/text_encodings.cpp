#include <openssl/pem.h>

#include <algorithm>

#include "base/base64.hpp"
#include "base/handle.hpp"
#include "base/text.hpp"
#include "trust/trust_file.hpp"

namespace v2xauth::trust {
namespace {

constexpr const char* breaks_off = "its text stops being hex or base64";

Decoded from_base64(std::string_view text) {
  Bytes bytes = read_base64(text);
  return {std::move(bytes), text.empty() ? nullptr : breaks_off};
}

bool starts_like_an_item(ByteView bytes) {
  return !bytes.empty() && (bytes[0] == 0x00 || bytes[0] == 0x03 || bytes[0] == 0x80 ||
                            starts_like_der(bytes) || as_text(bytes).starts_with("\x02\x84"));
}

/// True if a line starts a certificate or list. OpenSSL's prose around PEM has hex too, but with colons.
bool is_encoded_item(std::string_view line) {
  constexpr size_t least_bytes = 12;
  const Bytes bytes = from_hex(line).value_or(from_base64(line).bytes);
  return line.find(':') == std::string_view::npos && bytes.size() >= least_bytes &&
         starts_like_an_item(bytes);
}

/// OpenSSL silently skips what it does not take for a block, and a revocation list must not be lost that way.
/// So this finds each block, and checks the text between blocks.
Decoded from_pem(std::string_view text) {
  const auto has_item = [](std::string_view lines) {
    return std::ranges::any_of(split_lines(lines), is_encoded_item);
  };
  for (Decoded decoded;;) {
    const size_t begin = text.find("-----BEGIN");
    if (has_item(text.substr(0, begin)))
      decoded = {decoded.bytes, "it has hex or base64 outside its PEM blocks, which needs a file of its own",
                 true};
    if (begin == std::string_view::npos) return decoded;

    const std::string_view label = text.substr(begin, text.find('\n', begin) - begin);
    const std::string_view block = text.substr(begin);
    text = block.substr(std::min(block.find("-----", label.size()), block.size()));
    const auto is_named = [&](const char* word) { return label.find(word) != std::string_view::npos; };
    if (is_named("KEY") || is_named("PARAMETERS") || is_named("REQUEST")) continue;

    const size_t length = block.size() - text.size() + text.find('\n') + 1;
    const Handle<BIO, BIO_free> input(BIO_new_mem_buf(block.data(), static_cast<int>(length)));
    char* name = nullptr;
    char* header = nullptr;
    uint8_t* data = nullptr;
    long size = 0;
    if (PEM_read_bio(input.get(), &name, &header, &data, &size) != 1) {
      const bool is_last_certificate = label == "-----BEGIN CERTIFICATE-----" &&
                                       text.find("-----BEGIN") == std::string_view::npos && !has_item(text);
      return {decoded.bytes, "its PEM is damaged or cut short",
              decoded.may_hide_list || !is_last_certificate};
    }
    append(decoded.bytes, {data, static_cast<size_t>(size)});
    OPENSSL_free(name);
    OPENSSL_free(header);
    OPENSSL_free(data);
  }
}

}  // namespace

Decoded without_text_encoding(Bytes content) {
  if (starts_like_an_item(content)) return {std::move(content)};
  const std::string whole = decode_text(content);
  std::string text;
  std::string hex;
  for (const std::string_view line : split_lines(whole)) {
    if (const std::string_view kept = unquoted(without_comment_around_base64(line)); !kept.empty())
      text.append(kept) += '\n';
    hex.append(unquoted(without_comment(line))) += '\n';
  }
  if (text.find("-----BEGIN") != std::string::npos) return from_pem(text);
  std::string_view rest = hex;
  Bytes from_digits = read_hex(rest);
  if ((rest.empty() && (text.empty() || !from_digits.empty())) || starts_like_an_item(from_digits))
    return {std::move(from_digits), rest.empty() ? nullptr : breaks_off};
  Decoded decoded = from_base64(text);
  return starts_like_an_item(decoded.bytes) ? decoded : Decoded{std::move(content)};
}

}  // namespace v2xauth::trust

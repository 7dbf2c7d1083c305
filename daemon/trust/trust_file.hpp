#pragma once

#include <memory>

#include <any>
#include <memory>

#include "base/reader.hpp"

namespace v2xauth::trust {

/// A certificate or list, with the object that its scheme has made of it.
struct Item {
  ByteView encoding;
  std::any parsed;
};

/// Picks out one scheme's items by their type.
template <class Parsed>
std::vector<std::reference_wrapper<const Parsed>> of_type(const std::vector<Item>& items) {
  std::vector<std::reference_wrapper<const Parsed>> found;
  for (const Item& item : items) {
    if (const auto* const parsed = std::any_cast<Parsed>(&item.parsed)) found.emplace_back(*parsed);
  }
  return found;
}

/// The certificates and lists in one file, which may be binary, hex, base64 or PEM.
struct TrustFile {
  std::string name;
  std::shared_ptr<const Bytes> bytes;
  std::vector<Item> certificates;
  std::vector<Item> lists;
  /// Why the rest of the file is of no use; empty if all of it was read.
  std::string problem;
  /// True if the part that could not be read may hold a revocation or trust list.
  bool may_hide_list = false;
  /// Says what kind of file this is, if a part of it is skipped by design.
  std::string remark;

  bool has_certificates() const { return !certificates.empty(); }
  bool has_lists() const { return !lists.empty(); }
};

/// The first word of a key file. A key does not belong among the certificates.
constexpr std::string_view key_file_marker = "v2xauth-key";
constexpr std::string_view holds_private_key = "it is a private key, which belongs in no trust directory";

/// Adds the item at the start of `in` to the file, or else sets the file's problem.
using ItemReader = void (*)(Reader& in, TrustFile& file);

TrustFile parse_trust_file(const std::string& name, Bytes content, ItemReader read_item);
/// Like parse_trust_file(), for content that is known to be binary.
TrustFile parse_trust_items(const std::string& name, Bytes items, ItemReader read_item);

/// Whether the bytes start like a DER certificate or CRL, which text never does.
inline bool starts_like_der(ByteView bytes) {
  return bytes.size() > 1 && bytes[0] == 0x30 && bytes[1] >= 0x81 && bytes[1] <= 0x84;
}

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

}  // namespace v2xauth::trust

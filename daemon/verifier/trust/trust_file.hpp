#pragma once

#include <filesystem>
#include <memory>

#include "base/bytes.hpp"
#include "schemes/dot2/trust/signed_list.hpp"
#include "schemes/send/x509.hpp"

namespace v2xauth::verifier {

/// The certificates and lists in one file, which may be binary, hex, base64 or PEM.
struct TrustFile {
  std::shared_ptr<const Bytes> bytes;
  std::vector<dot2::wire::Certificate> certificates;
  std::vector<dot2::SignedList> lists;
  std::vector<send::x509::Certificate> x509_certificates;
  std::vector<send::x509::RevocationList> x509_lists;
  /// Why the rest of the file is of no use; empty if all of it was read.
  std::string problem;
  /// True if the part that could not be read may hold a revocation or trust list.
  bool may_hide_list = false;
  /// Says what kind of file this is, if a part of it is skipped by design.
  std::string remark;

  bool has_certificates() const { return !certificates.empty() || !x509_certificates.empty(); }
  bool has_lists() const { return !lists.empty() || !x509_lists.empty(); }
};

constexpr std::string_view holds_private_key = "it is a private key, which belongs in no trust directory";

/// Throws an Error that names the file if it cannot be read at all.
TrustFile read_trust_file(const std::filesystem::path& path);
TrustFile parse_trust_file(const std::string& name, Bytes content);
/// Like parse_trust_file(), for content that is known to be binary.
TrustFile parse_trust_items(const std::string& name, Bytes items);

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

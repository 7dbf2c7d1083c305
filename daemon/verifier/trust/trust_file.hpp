#pragma once

#include <filesystem>
#include <memory>

#include "schemes/dot2/trust/signed_list.hpp"
#include "schemes/send/x509.hpp"

namespace v2xauth::verifier {

/// Certificates and lists, one after another, in binary, hex or base64.
struct TrustFile {
  std::shared_ptr<const Bytes> bytes;
  std::vector<dot2::wire::Certificate> certificates;
  std::vector<dot2::SignedList> lists;
  std::vector<send::x509::Certificate> x509_certificates;
  std::vector<send::x509::RevocationList> x509_lists;
  /// Why the rest of the file is of no use; empty if all of it was read.
  std::string problem;
  /// What could not be read may be a list.
  bool may_hide_list = false;
  /// What kind of file it is, if a part of it is passed over by design.
  std::string remark;

  bool has_certificates() const { return !certificates.empty() || !x509_certificates.empty(); }
  bool has_lists() const { return !lists.empty() || !x509_lists.empty(); }
};

constexpr std::string_view holds_private_key = "it is a private key, which belongs in no trust directory";

/// Throws an Error that names the file if it cannot be read at all.
TrustFile read_trust_file(const std::filesystem::path& path);
TrustFile parse_trust_file(const std::string& name, Bytes content);
/// For content that is known to be binary.
TrustFile parse_trust_items(const std::string& name, Bytes items);

}  // namespace v2xauth::verifier

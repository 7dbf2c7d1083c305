#include "trust/trust_directory.hpp"

#include <fmt/format.h>

#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "crypto/openssl_backend.hpp"
#include "trust/text_encodings.hpp"
#include "wire/dot2_data.hpp"
#include "wire/services.hpp"

namespace v2xauth::trust {
namespace {

namespace fs = std::filesystem;

std::set<fs::path> list_files(const fs::path& directory) {
  std::set<fs::path> files;
  try {
    for (const fs::directory_entry& entry :
         fs::recursive_directory_iterator(directory, fs::directory_options::follow_directory_symlink)) {
      // A link to nothing is listed, so that reading it fails by name.
      if (entry.is_regular_file() || !entry.exists()) files.insert(entry.path());
    }
  } catch (const fs::filesystem_error& error) {
    throw Error(
        fmt::format("cannot read the trust directory {}: {}", directory.string(), error.code().message()));
  }
  return files;
}

/// Throws unless the signed data is sure to revoke nothing.
std::string explain_signed_data(const fs::path& file, ByteView content) {
  namespace psid = wire::psid;
  Reader in(content);
  const uint64_t service = wire::read_signed_data(in).header.psid;
  if (const auto refusal = in.refusal()) {
    throw Error(fmt::format("{} may be a revocation list, and cannot be read ({}); remove or replace it",
                            file.string(), refusal->detail));
  }
  if (service == psid::ieee_crl || service == psid::etsi_crl || service == psid::certificate_management) {
    throw Error(fmt::format(
        "{} is a revocation list, which cannot be applied; remove it to verify without it", file.string()));
  }
  return service == psid::etsi_trust_list ? "trust lists are not handled; add their certificates singly"
                                          : "it is a signed message, not a certificate";
}

/// The signed data that `content` starts with, bare or as the first list of a CompositeCrl (IEEE 1609.2.1).
std::optional<ByteView> leading_signed_data(ByteView content) {
  if (content[0] == wire::dot2_version) return content;
  Reader in(content);
  const bool is_composite =
      in.u8() == 0 && wire::coer::read_unsigned(in) > 0 && as_text(in.rest()).starts_with("\x03\x81");
  return is_composite ? std::optional(in.rest()) : std::nullopt;
}

/// Returns what is wrong with the file, if anything.
std::optional<std::string> load_file(const fs::path& file, CertificateStore& store, Chain& loaded) {
  const Bytes content = without_text_encoding(read_file(file, limits::trust_file_bytes));
  if (content.empty()) return "it is empty";
  // Certificates may follow each other, and editors add line ends.
  for (Reader in(content); !trimmed(as_text(in.rest())).empty();) {
    if (const auto signed_data = leading_signed_data(in.rest())) {
      return explain_signed_data(file, *signed_data);
    }
    const wire::Certificate certificate = wire::read_certificate(in);
    if (const auto refusal = in.refusal()) {
      return fmt::format("{} an IEEE 1609.2 certificate ({})",
                         loaded.empty() ? "it is not" : "its end is not", refusal->detail);
    }
    loaded.push_back(store.configure(certificate));
  }
  return std::nullopt;
}

/// Checks the chain now, so that the operator hears of a fault before any packet does.
std::optional<Refusal> check_chain(const CertificatePtr& certificate, CertificateStore& store,
                                   crypto::Backend& backend) {
  using State = Certificate::SignatureState;
  if (auto refusal = store.link_to_anchor(certificate)) return refusal;
  for (Certificate* link = certificate.get(); link != nullptr; link = link->issuer.get()) {
    if (link->signature_state == State::unchecked) {
      std::array verdict{crypto::Verdict::unchecked};
      backend.verify(std::array{link->signature_job()}, verdict);
      link->signature_state = verdict[0] == crypto::Verdict::valid ? State::valid : State::invalid;
    }
  }
  if (auto refusal = check_known_signatures(*certificate)) return refusal;
  return check_delegations(*certificate);
}

}  // namespace

std::vector<std::string> load_trust_directory(const fs::path& directory, CertificateStore& store) {
  std::vector<std::string> warnings;
  std::vector<std::pair<fs::path, Chain>> loaded;
  for (const fs::path& file : list_files(directory)) {
    Chain& certificates = loaded.emplace_back(file, Chain()).second;
    if (const auto problem = load_file(file, store, certificates)) {
      warnings.push_back(fmt::format("{}: {}", file.string(), *problem));
    }
  }
  const auto backend = crypto::make_openssl_backend();
  for (const auto& [file, certificates] : loaded) {
    for (const CertificatePtr& certificate : certificates) {
      if (const auto refusal = check_chain(certificate, store, *backend)) {
        warnings.push_back(fmt::format("{}: {}", file.string(), refusal->detail));
      }
    }
  }
  return warnings;
}

}  // namespace v2xauth::trust

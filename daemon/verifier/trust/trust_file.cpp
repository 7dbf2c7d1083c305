#include "verifier/trust/trust_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "link/services/services.hpp"
#include "schemes/dot2/wire/trust_list.hpp"
#include "schemes/keyed/key_text.hpp"

namespace v2xauth::verifier {
namespace {

class FileReader {
 public:
  FileReader(std::string name, Bytes content)
      : name_(std::move(name)), file_{.bytes = std::make_shared<Bytes>(std::move(content))} {}

  TrustFile read() {
    if (file_.bytes->empty()) file_.problem = "it is empty";
    for (Reader in(*file_.bytes); file_.problem.empty();) {
      in.skip(std::min(in.rest().size(),
                       as_text(in.rest()).find_first_not_of(" \t\r\n")));  // Editors add line ends.
      if (in.rest().empty()) break;
      if (const std::optional<dot2::wire::ScmsFile> scms = dot2::wire::scms_file_in(in.rest())) {
        read_scms_file(*scms);
        break;
      }
      if (send::x509::starts_like_der(in.rest())) {
        read_x509(in);
      } else {
        in.rest()[0] == dot2::wire::dot2_version ? read_list(in) : read_certificate(in);
      }
    }
    return std::move(file_);
  }

 private:
  /// Each of these IEEE 1609.2.1 files has the electors' trust list, from which no anchors are taken.
  void read_scms_file(const dot2::wire::ScmsFile& scms) {
    Reader in(scms.body);
    if (scms.content == dot2::wire::ScmsContent::composite_crl) {
      file_.remark = "it is a composite CRL of IEEE 1609.2.1";
      for (uint64_t left = dot2::wire::coer::read_unsigned(in); left > 0 && file_.problem.empty(); --left)
        read_list(in);
      file_.may_hide_list = !in.ok() || !file_.problem.empty();
    } else if (scms.content == dot2::wire::ScmsContent::chain_file) {
      file_.remark = "it is a chain file of IEEE 1609.2.1, whose roots are no anchors";
      for (const dot2::wire::Certificate& certificate : dot2::wire::read_chain_file(in)) {
        if (!certificate.self_signed()) file_.certificates.push_back(certificate);
      }
    } else {
      file_.remark = "it is a file of the IEEE 1609.2.1 electors, which makes no anchors";
    }
    if (const auto refusal = in.refusal())
      file_.problem = fmt::format("it cannot be read ({})", refusal->detail.text());
  }

  void read_x509(Reader& in) {
    ByteView rest = in.rest();
    if (send::x509::Certificate certificate = send::x509::take_certificate(rest)) {
      file_.x509_certificates.push_back(std::move(certificate));
    } else if (send::x509::RevocationList list = send::x509::take_revocation_list(rest)) {
      file_.x509_lists.push_back(std::move(list));
    } else {
      file_.problem = "it has DER that is not an X.509 certificate or revocation list";
      file_.may_hide_list = send::x509::starts_like_revocation_list(rest);
    }
    in.skip(in.rest().size() - rest.size());
  }

  void read_certificate(Reader& in) {
    const dot2::wire::Certificate certificate = dot2::wire::read_certificate(in);
    if (in.ok()) {
      file_.certificates.push_back(certificate);
      return;
    }
    const bool is_first = !file_.has_certificates() && !file_.has_lists();
    file_.problem =
        fmt::format("{} an IEEE 1609.2 certificate or list ({})", is_first ? "it is not" : "its end is not",
                    in.refusal().value().detail.text());
  }

  void read_list(Reader& in) {
    // A stray file can start with a 3 by chance, but hardly with the rest of signed data's opening.
    const bool opens_as_signed_data = in.rest().size() < 2 || in.rest()[1] == 0x81 || in.rest()[1] == 0x80;
    dot2::SignedList list{name_, file_.bytes, dot2::wire::read_signed_data(in)};
    const uint64_t psid = list.data.header.psid;
    const ByteView payload = list.data.payload.value_or(ByteView());
    std::optional<Refusal> refusal = in.refusal();
    if (const auto scms = dot2::wire::scms_file_in(payload);
        !refusal && scms && scms->content == dot2::wire::ScmsContent::status) {
      file_.remark = "it is a status file of IEEE 1609.2.1, which only says what to fetch";
      return;
    }
    if (!refusal && dot2::wire::carries_revocation_lists(psid)) {
      refusal = dot2::wire::read_revocation_list(psid, payload, list.revocations.emplace());
    } else if (!refusal && psid == link::psid::etsi_trust_list) {
      refusal = dot2::wire::read_trust_list(payload, list.trust.emplace());
    } else if (!refusal) {
      file_.problem = "it is a signed message, not a certificate or list";
      return;
    }
    if (refusal) {
      file_.problem = fmt::format("it cannot be read ({})", refusal->detail.text());
      file_.may_hide_list = opens_as_signed_data;
    } else {
      file_.lists.push_back(std::move(list));
    }
  }

  std::string name_;
  TrustFile file_;
};

}  // namespace

TrustFile read_trust_file(const std::filesystem::path& path) {
  return parse_trust_file(path, read_file(path, limits::trust_file_bytes));
}

TrustFile parse_trust_items(const std::string& name, Bytes items) {
  return FileReader(name, std::move(items)).read();
}

TrustFile parse_trust_file(const std::string& name, Bytes content) {
  const bool has_private_key = as_text(content).find("PRIVATE KEY-----") != std::string_view::npos;
  const bool has_key = as_text(content).find(keyed::key_file_marker) != std::string_view::npos;
  const auto pem_lists = std::ranges::count_if(split_lines(decode_text(content)), [](std::string_view line) {
    return line.find("-----BEGIN X509 CRL") != std::string_view::npos;
  });
  Decoded decoded = without_text_encoding(std::move(content));
  TrustFile file = parse_trust_items(name, std::move(decoded.bytes));
  if (decoded.problem != nullptr && (file.problem.empty() || decoded.may_hide_list || file.bytes->empty())) {
    file.problem = decoded.problem;
    file.may_hide_list = file.may_hide_list || decoded.may_hide_list || file.has_lists();
  }
  // Reading stops at the first damaged item, which can be a list or can come before one.
  if (std::ssize(file.x509_lists) < pem_lists) {
    if (file.problem.empty()) file.problem = "it is cut short";
    file.may_hide_list = true;
  }
  if (has_private_key && file.problem.empty())
    file.problem = "it also holds a private key, which belongs in no trust directory";
  if (has_private_key && !file.has_certificates() && !file.has_lists() && !file.may_hide_list)
    file.problem = holds_private_key;
  if (has_key && !file.has_certificates() && !file.has_lists() && !file.may_hide_list)
    file.problem = "it is a key, which counts only under [[key]] or --key";
  return file;
}

}  // namespace v2xauth::verifier

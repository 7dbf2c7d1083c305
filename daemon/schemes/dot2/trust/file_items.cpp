#include <fmt/format.h>

#include "link/services/services.hpp"
#include "schemes/dot2/trust/directory.hpp"

namespace v2xauth::dot2 {
namespace {

void read_certificate_item(Reader& in, trust::TrustFile& file) {
  const wire::Certificate certificate = wire::read_certificate(in);
  if (in.ok()) {
    file.certificates.push_back({certificate.encoding, certificate});
    return;
  }
  const bool is_first = !file.has_certificates() && !file.has_lists();
  file.problem = fmt::format("{} an IEEE 1609.2 certificate or list ({})",
                             is_first ? "it is not" : "its end is not", in.refusal().value().detail.text());
}

void read_list_item(Reader& in, trust::TrustFile& file) {
  // A stray file can start with a 3 by chance, but hardly with the rest of signed data's opening.
  const bool opens_as_signed_data = in.rest().size() < 2 || in.rest()[1] == 0x81 || in.rest()[1] == 0x80;
  SignedList list{file.name, file.bytes, wire::read_signed_data(in)};
  const uint64_t psid = list.data.header.psid;
  const ByteView payload = list.data.payload.value_or(ByteView());
  std::optional<Refusal> refusal = in.refusal();
  if (const auto scms = wire::scms_file_in(payload);
      !refusal && scms && scms->content == wire::ScmsContent::status) {
    file.remark = "it is a status file of IEEE 1609.2.1, which only says what to fetch";
    return;
  }
  if (!refusal && wire::carries_revocation_lists(psid)) {
    refusal = wire::read_revocation_list(psid, payload, list.revocations.emplace());
  } else if (!refusal && psid == link::psid::etsi_trust_list) {
    refusal = wire::read_trust_list(payload, list.trust.emplace());
  } else if (!refusal) {
    file.problem = "it is a signed message, not a certificate or list";
    return;
  }
  if (refusal) {
    file.problem = fmt::format("it cannot be read ({})", refusal->detail.text());
    file.may_hide_list = opens_as_signed_data;
  } else {
    file.lists.push_back({list.data.encoding, list});
  }
}

/// Each of these IEEE 1609.2.1 files has the electors' trust list, from which no anchors are taken.
void read_scms_file(const wire::ScmsFile& scms, trust::TrustFile& file) {
  Reader in(scms.body);
  if (scms.content == wire::ScmsContent::composite_crl) {
    file.remark = "it is a composite CRL of IEEE 1609.2.1";
    for (uint64_t left = wire::coer::read_unsigned(in); left > 0 && file.problem.empty(); --left)
      read_list_item(in, file);
    file.may_hide_list = !in.ok() || !file.problem.empty();
  } else if (scms.content == wire::ScmsContent::chain_file) {
    file.remark = "it is a chain file of IEEE 1609.2.1, whose roots are no anchors";
    for (const wire::Certificate& certificate : wire::read_chain_file(in)) {
      if (!certificate.self_signed()) file.certificates.push_back({certificate.encoding, certificate});
    }
  } else {
    file.remark = "it is a file of the IEEE 1609.2.1 electors, which makes no anchors";
  }
  if (const auto refusal = in.refusal())
    file.problem = fmt::format("it cannot be read ({})", refusal->detail.text());
}

}  // namespace

void read_trust_item(Reader& in, trust::TrustFile& file) {
  if (const std::optional<wire::ScmsFile> scms = wire::scms_file_in(in.rest())) {
    read_scms_file(*scms, file);
    in.skip(in.rest().size());
  } else {
    in.rest()[0] == wire::dot2_version ? read_list_item(in, file) : read_certificate_item(in, file);
  }
}

}  // namespace v2xauth::dot2

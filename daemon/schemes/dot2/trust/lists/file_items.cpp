#include <fmt/format.h>

#include "link/services/services.hpp"
#include "schemes/dot2/trust/lists/directory.hpp"

namespace v2xauth::dot2 {
namespace {

void read_certificate_item(Reader& in, trust::TrustFile& file) {
  // There the version is followed by one of five kinds of signer.
  if (in.rest().size() > 2 && in.rest()[0] == wire::obsolete_etsi_version && in.rest()[1] <= 4)
    in.unsupported(
        "it is in the obsolete format of ETSI TS 103 097 v1.2.1; ask its issuer for one of v1.3.1 or later");
  const wire::Certificate certificate = wire::read_certificate(in);
  if (in.ok()) {
    file.certificates.push_back({certificate.encoding, certificate});
    return;
  }
  const bool is_first = !file.has_certificates() && !file.has_lists();
  file.problem = fmt::format("{} an IEEE 1609.2 certificate or list ({})",
                             is_first ? "it is not" : "its end is not", in.refusal().value().detail.text());
}

std::string unreadable(const Refusal& refusal) {
  return fmt::format("it cannot be read ({})", refusal.detail.text());
}

/// Reads signed data with PSID 624, which is a trust list or a link certificate.
std::optional<Refusal> add_etsi_item(SignedList list, trust::TrustFile& file) {
  const ByteView payload = list.data.payload.value_or(ByteView());
  Reader start(payload);
  const wire::EtsiContent content = wire::read_etsi_content_type(start);
  if (content == wire::EtsiContent::root_link || content == wire::EtsiContent::double_root_link) {
    file.remark = "it is a root's link certificate, which only a trust list manager needs";
  } else if (content == wire::EtsiContent::manager_link) {
    ManagerLink link{list.bytes, list.data};
    if (auto refusal = wire::read_manager_link(payload, link.successor)) return refusal;
    file.lists.push_back({link.data.encoding, link});
  } else {
    if (auto refusal = wire::read_trust_list(payload, list.trust.emplace())) return refusal;
    file.lists.push_back({list.data.encoding, list});
  }
  return std::nullopt;
}

std::optional<Refusal> add_revocation_list(SignedList list, trust::TrustFile& file) {
  list.unhandled = wire::read_revocation_list(list.data.header.psid, list.data.payload.value_or(ByteView()),
                                              list.revocations.emplace());
  if (list.unhandled && list.unhandled->outcome != Outcome::unsupported) return list.unhandled;
  file.lists.push_back({list.data.encoding, std::move(list)});
  return std::nullopt;
}

void read_list_item(Reader& in, trust::TrustFile& file) {
  // A stray file can start with a 3 by chance, but hardly with the rest of signed data's opening.
  const bool opens_as_signed_data = in.rest().size() < 2 || in.rest()[1] == 0x81 || in.rest()[1] == 0x80;
  const SignedList list{file.name, file.bytes, wire::read_signed_data(in)};
  const uint64_t psid = list.data.header.psid;
  std::optional<Refusal> refusal = in.refusal();
  if (const auto scms = wire::scms_file_in(list.data.payload.value_or(ByteView()));
      !refusal && scms && scms->content == wire::ScmsContent::status) {
    file.remark = "it is a status file of IEEE 1609.2.1, which only says what to fetch";
  } else if (!refusal && wire::carries_revocation_lists(psid)) {
    refusal = add_revocation_list(list, file);
  } else if (!refusal && psid == link::psid::etsi_trust_list) {
    refusal = add_etsi_item(list, file);
  } else if (!refusal) {
    file.problem = "it is a signed message, not a certificate or list";
  }
  if (!refusal) return;
  file.problem = unreadable(*refusal);
  file.may_hide_list = opens_as_signed_data;
}

/// Reads the electors' list in a chain file or a composite CRL. If it cannot be used, the rest still can.
void read_enclosed_list(ByteView wrapped, std::vector<wire::Certificate> further_roots,
                        trust::TrustFile& file) {
  const std::optional<wire::ScmsFile> scms = wire::scms_file_in(wrapped);
  if (!scms || scms->content != wire::ScmsContent::electors_list) return;
  Reader in(scms->body);
  const ElectorsList list{wire::read_electors_list(*scms, in), file.name, file.bytes, true,
                          std::move(further_roots)};
  if (const auto refusal = in.refusal()) {
    file.problem = unreadable(*refusal);
  } else {
    file.lists.push_back({list.encoding, list});
  }
}

/// Returns the whole encoding.
ByteView take_unsecured_data(Reader& in) {
  const ByteView start = in.rest();
  if (in.u8() != wire::dot2_version || wire::coer::read_choice(in) != 0)
    in.malformed("the electors' list is missing");
  wire::coer::read_octets(in);
  return in.since(start);
}

void read_composite_crl(Reader& in, trust::TrustFile& file) {
  in.entering("composite CRL");
  file.remark = "it is a composite CRL of IEEE 1609.2.1";
  const bool extended = wire::coer::Presence(in, 1).next();
  for (uint64_t left = wire::coer::read_unsigned(in); left > 0 && file.problem.empty(); --left)
    read_list_item(in, file);
  file.may_hide_list = !in.ok() || !file.problem.empty();
  if (file.may_hide_list || in.rest().empty()) return;
  read_enclosed_list(take_unsecured_data(in), {}, file);
  if (extended) wire::coer::skip_extensions(in);
}

void read_chain_file(Reader& in, trust::TrustFile& file) {
  in.entering("chain file");
  file.remark = "it is a chain file of IEEE 1609.2.1, whose roots count only if the electors approve them";
  const bool extended = wire::coer::Presence(in, 1).next();
  const ByteView list = take_unsecured_data(in);
  std::vector<wire::Certificate> roots;
  for (const wire::Certificate& certificate : wire::Certificates::read(in)) {
    certificate.self_signed() ? roots.push_back(certificate)
                              : file.certificates.push_back({certificate.encoding, certificate});
  }
  if (extended) wire::coer::skip_extensions(in);
  read_enclosed_list(list, std::move(roots), file);
}

/// Returns how many bytes the file takes.
size_t read_scms_file(const wire::ScmsFile& scms, trust::TrustFile& file) {
  Reader in(scms.body);
  if (scms.content == wire::ScmsContent::composite_crl) {
    read_composite_crl(in, file);
  } else if (scms.content == wire::ScmsContent::chain_file) {
    read_chain_file(in, file);
  } else if (scms.content == wire::ScmsContent::electors_list) {
    const ElectorsList list{wire::read_electors_list(scms, in), file.name, file.bytes};
    in.ok() ? file.lists.push_back({list.encoding, list})
            : void(file.may_hide_list = in.refusal().value().outcome == Outcome::malformed);
  } else {
    file.remark = "it is a file of IEEE 1609.2.1 that holds no certificate or list";
    in.skip(in.rest().size());
  }
  if (const auto refusal = in.refusal(); refusal && file.problem.empty()) file.problem = unreadable(*refusal);
  return scms.wrapped_bytes > 0 ? scms.wrapped_bytes : in.since(scms.pdu).size();
}

}  // namespace

void read_trust_item(Reader& in, trust::TrustFile& file) {
  if (const std::optional<wire::ScmsFile> scms = wire::scms_file_in(in.rest())) {
    in.skip(read_scms_file(*scms, file));
  } else {
    in.rest()[0] == wire::dot2_version ? read_list_item(in, file) : read_certificate_item(in, file);
  }
}

}  // namespace v2xauth::dot2

#include "tools/traffic/scms_writer.hpp"

#include "crypto/hash/hash.hpp"
#include "link/services/services.hpp"
#include "schemes/dot2/trust/lists/survey.hpp"
#include "tools/traffic/writer.hpp"

namespace v2xauth::traffic {
namespace {

using dot2::wire::ScmsContent;

Writer start_scms_pdu(ScmsContent content) {
  return Writer()
      .u8(dot2::wire::scms_version)
      .choice(dot2::wire::certificate_management_interface)
      .choice(static_cast<unsigned>(content));
}

Writer& write_all_of(Writer& out, const std::vector<Bytes>& items) {
  out.integer(items.size());
  for (const Bytes& item : items) out.raw(item);
  return out;
}

/// Each certificate is hashed as for its own signature.
void write_hashes(Writer& out, const std::vector<Bytes>& certificates, size_t size) {
  out.integer(certificates.size());
  for (const Bytes& certificate : certificates) {
    const bool is_wide = has_384_bits(dot2::Certificate(certificate).fields().key.curve);
    out.raw(ByteView(dot2::wide_hashes(certificate)[is_wide ? 0 : 1]).last(size));
  }
}

}  // namespace

Bytes sign_electors_list(const ElectorsListSpec& spec, const std::vector<Credential>& signers) {
  Writer signed_part;
  signed_part.presence({spec.quorum.has_value()})
      .u8(dot2::wire::full_list_type)
      .raw(spec.series)
      .u16(spec.sequence)
      .time32(spec.effective);
  write_hashes(signed_part, spec.electors, dot2::wire::elector_hash_bytes);
  write_hashes(signed_part, {}, dot2::wire::elector_hash_bytes);
  write_hashes(signed_part, spec.roots, dot2::wire::root_hash_bytes);
  write_hashes(signed_part, spec.removed_roots, dot2::wire::root_hash_bytes);
  // The quorum is the first and only extension.
  if (spec.quorum) signed_part.octets(Bytes{7, 0x80}).octets(Writer().small_signed(*spec.quorum).bytes());

  std::vector<Bytes> certificates = spec.electors;
  certificates.insert(certificates.end(), spec.roots.begin(), spec.roots.end());
  Writer attached;
  Writer out = start_scms_pdu(ScmsContent::electors_list);
  out.u8(dot2::wire::full_list_type)
      .octets(signed_part.bytes())
      .octets(write_all_of(attached, certificates).bytes());

  const Bytes vote = start_scms_pdu(ScmsContent::list_signature)
                         .raw(spec.series)
                         .u8(dot2::wire::full_list_type)
                         .u16(spec.sequence)
                         .raw(crypto::sha384(signed_part.bytes()))
                         .bytes();
  out.integer(signers.size());
  for (const Credential& signer : signers)
    out.raw(sign_message({.psid = link::psid::certificate_management, .payload = vote}, signer));
  return out.bytes();
}

Bytes chain_file(ByteView electors_list, const std::vector<Bytes>& certificates) {
  Writer out = start_scms_pdu(ScmsContent::chain_file);
  return write_all_of(out.presence({false}).raw(as_unsecured_data(electors_list)), certificates).bytes();
}

Bytes composite_crl(ByteView electors_list, const std::vector<Bytes>& revocation_lists) {
  Writer out = start_scms_pdu(ScmsContent::composite_crl);
  return write_all_of(out.presence({false}), revocation_lists).raw(as_unsecured_data(electors_list)).bytes();
}

Bytes as_unsecured_data(ByteView file) {
  return Writer().u8(dot2::wire::dot2_version).choice(0).octets(file).bytes();
}

Bytes sign_status_file(const dot2::wire::ScmsStatus& status, const Credential& signer) {
  Writer out = start_scms_pdu(ScmsContent::status);
  out.presence({false, false});
  for (const auto* entries : {&status.revocation_lists, &status.electors_lists}) {
    out.integer(entries->size());
    for (const auto& [id, number, changed] : *entries)
      out.presence({false}).raw(id).u16(number).time32(changed);
  }
  out.time32(status.chain_file).integer(0);  // There are no misbehaviour authorities.
  return sign_message({.psid = link::psid::certificate_management, .payload = out.bytes()}, signer);
}

}  // namespace v2xauth::traffic

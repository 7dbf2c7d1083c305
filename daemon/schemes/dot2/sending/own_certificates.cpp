#include "schemes/dot2/sending/own_certificates.hpp"

#include "schemes/dot2/trust/lists/offline_checker.hpp"

namespace v2xauth::dot2 {
namespace {

wire::Certificate fields_of(ByteView certificate) {
  Reader in(certificate);
  return wire::read_certificate(in);
}

}  // namespace

std::optional<Refusal> check_own_chain(CertificateStore& store, ByteView certificate) {
  const CertificatePtr own = store.remember(fields_of(certificate));
  if (auto refusal = OfflineChecker(store).check_chain(own)) return refusal;
  return check_signing_permissions(Chain(*own));
}

std::optional<Refusal> check_own_revocation(CertificateStore& store, ByteView certificate, WallTime now) {
  const wire::Certificate fields = fields_of(certificate);
  if (fields.validity.end <= link::to_its_time(now)) return std::nullopt;
  if (fields.linkage && fields.validity.start > link::to_its_time(now + std::chrono::days(2)))
    return std::nullopt;
  const CertificatePtr own = store.remember(fields);
  return store.link_to_anchor(own) ? std::nullopt : store.revocations().check(Chain(*own), true);
}

std::vector<CertificatePtr> authorities_in_force(CertificateStore& store) {
  std::vector<CertificatePtr> authorities = store.authorities();
  std::erase_if(authorities, [&](const CertificatePtr& authority) {
    // One from the air is kept only after a message has been verified under it.
    const bool is_signed =
        !authority->is_configured || authority->signature_state == Certificate::SignatureState::valid;
    return !is_signed || store.link_to_anchor(authority) ||
           store.revocations().check(Chain(*authority), true);
  });
  return authorities;
}

}  // namespace v2xauth::dot2

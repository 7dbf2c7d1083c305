#include "schemes/dot2/trust/lists/offline_checker.hpp"

#include "base/format_detail.hpp"
#include "crypto/openssl/backend.hpp"
#include "schemes/dot2/trust/lists/trust_lists.hpp"
#include "schemes/dot2/trust/message_jobs.hpp"
#include "schemes/dot2/trust/message_rules.hpp"

namespace v2xauth::dot2 {

OfflineChecker::OfflineChecker(CertificateStore& store)
    : store_(store), backend_(crypto::make_openssl_backend()) {}

crypto::Verdict OfflineChecker::verify(const crypto::EcdsaJob& job) {
  std::array verdict{crypto::Verdict::unchecked};
  backend_->verify(std::array{job}, verdict);
  return verdict[0];
}

std::optional<Refusal> OfflineChecker::check_chain(const CertificatePtr& certificate) {
  using State = Certificate::SignatureState;
  if (auto refusal = store_.link_to_anchor(certificate)) return refusal;
  const Chain chain(*certificate);
  for (Certificate* link : chain) {
    if (link->signature_state != State::unchecked) continue;
    link->signature_state =
        verify(link->signature_job()) == crypto::Verdict::valid ? State::valid : State::invalid;
  }
  if (auto refusal = check_known_signatures(chain)) return refusal;
  if (verify({certificate->key().value()}) == crypto::Verdict::bad_key) return bad_key(*certificate);
  return check_delegations(chain);
}

std::optional<Refusal> OfflineChecker::check_signature(const wire::SignedData& data, link::ItsTime issued,
                                                       CertificatePtr& signer) {
  signer = store_.find_signer(data);
  if (auto refusal = check_form(data)) return refusal;
  if (!signer) {
    return Refusal{Outcome::unknown_signer,
                   format_detail("its signer {} is not in the trust directory", to_hex(data.signer_digest))};
  }
  if (auto refusal = check_chain(signer)) return refusal;
  if (auto refusal = check_signing_permissions(Chain(*signer))) return refusal;
  const link::ItsTime signed_at = data.header.generation_time.value_or(issued);
  if (auto refusal = signed_at != 0 ? check_validity(*signer, signed_at) : std::nullopt) return refusal;
  if (auto refusal = check_holds_psid(*signer, data.header.psid)) return refusal;
  if (verify(message_job(data, *signer, signer->key().value())) == crypto::Verdict::valid)
    return std::nullopt;
  return Refusal{Outcome::bad_signature, "the signature does not match the list and its signer"};
}

std::optional<Refusal> OfflineChecker::check_list(const SignedList& list, CertificatePtr& signer,
                                                  RevocationScope& scope) {
  if (auto refusal = check_signature(list.data, list.issued(), signer)) return refusal;
  if (list.trust) return check_may_list(*list.trust, *signer);
  if (list.unhandled) return list.unhandled;
  return find_scope(list.revocations.value(), list.data.header.psid, *signer, true, scope);
}

}  // namespace v2xauth::dot2

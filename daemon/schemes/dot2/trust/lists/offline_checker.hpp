#pragma once

#include "crypto/backend.hpp"
#include "schemes/dot2/trust/certificate_store.hpp"
#include "schemes/dot2/trust/lists/signed_list.hpp"

namespace v2xauth::dot2 {

/// Verifies certificates and signed lists synchronously with OpenSSL, outside the packet pipeline.
class OfflineChecker {
 public:
  explicit OfflineChecker(CertificateStore& store);

  /// Checks the chain rules and every signature in the chain.
  std::optional<Refusal> check_chain(const CertificatePtr& certificate);

  /// Checks a list's signature, its signer's chain, and that the signer held the PSID and was valid: at the
  /// generationTime, or else at `issued` unless that is 0. Sets `signer` if it is known. The caller must
  /// check what that signer may list.
  std::optional<Refusal> check_signature(const wire::SignedData& data, link::ItsTime issued,
                                         CertificatePtr& signer);
  /// Like check_signature(), and checks what the signer may list too. Sets `scope` for a revocation list.
  std::optional<Refusal> check_list(const SignedList& list, CertificatePtr& signer, RevocationScope& scope);

  crypto::Verdict verify(const crypto::EcdsaJob& job);

 private:
  CertificateStore& store_;
  std::unique_ptr<crypto::Backend> backend_;
};

/// Whether a list was refused only because it has no trust anchor here, as with another PKI's list.
inline bool has_no_anchor(const Refusal& refusal) {
  return refusal.outcome == Outcome::unknown_issuer || refusal.outcome == Outcome::unknown_signer;
}

}  // namespace v2xauth::dot2

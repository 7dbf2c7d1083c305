#pragma once

#include "crypto/backend.hpp"
#include "schemes/dot2/trust/certificate_store.hpp"
#include "schemes/dot2/trust/signed_list.hpp"

namespace v2xauth::dot2 {

/// Verifies certificates and signed lists synchronously with OpenSSL, outside the packet pipeline.
class OfflineChecker {
 public:
  explicit OfflineChecker(CertificateStore& store);

  /// Checks the chain rules and every signature in the chain.
  std::optional<Refusal> check_chain(const CertificatePtr& certificate);

  /// Checks the list's signature, its signer's chain, and that the signer was valid and held the PSID. Sets
  /// `signer` if it is known. The caller must check what that signer may list.
  std::optional<Refusal> check_signature(const SignedList& list, CertificatePtr& signer);

 private:
  crypto::Verdict verify(const crypto::EcdsaJob& job);

  CertificateStore& store_;
  std::unique_ptr<crypto::Backend> backend_;
};

}  // namespace v2xauth::dot2

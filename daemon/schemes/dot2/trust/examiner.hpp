#pragma once

#include "crypto/backend.hpp"
#include "schemes/dot2/trust/certificate_store.hpp"
#include "schemes/dot2/trust/signed_list.hpp"

namespace v2xauth::dot2 {

/// Checks certificates and lists at once, with OpenSSL, where no packet is waiting.
class Examiner {
 public:
  explicit Examiner(CertificateStore& store);

  /// The rules of the chain, and every signature in it.
  std::optional<Refusal> check_chain(const CertificatePtr& certificate);

  /// That the list is signed by a certificate which chains, and was then valid for its PSID. Sets `signer`
  /// if it is known. What such a signer may list is left to the caller.
  std::optional<Refusal> check_signature(const SignedList& list, CertificatePtr& signer);

 private:
  crypto::Verdict verify(const crypto::EcdsaJob& job);

  CertificateStore& store_;
  std::unique_ptr<crypto::Backend> backend_;
};

}  // namespace v2xauth::dot2

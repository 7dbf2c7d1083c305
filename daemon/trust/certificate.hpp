#pragma once

#include <memory>

#include "crypto/job.hpp"
#include "wire/dot2_certificate.hpp"

namespace v2xauth::trust {

using HashedId8 = std::array<uint8_t, wire::hashed_id8_bytes>;

/// A certificate that is remembered, with what has been learned about it.
///
/// All of it derives from the canonical bytes, which its id covers. A copy sent with a wrong y therefore
/// gives the same key as the original, and cannot poison the id.
class Certificate {
 public:
  enum class SignatureState : uint8_t { unchecked, being_checked, valid, invalid };

  /// `canonical` is wire::canonical_encoding() of a certificate that was read without a fault.
  explicit Certificate(Bytes canonical);
  Certificate(const Certificate&) = delete;
  Certificate& operator=(const Certificate&) = delete;

  const wire::Certificate& fields() const { return fields_; }
  const HashedId8& id() const { return id_; }
  std::string name() const { return to_hex(id_); }
  /// SHA-256 of the canonical bytes.
  const Bytes32& hash() const { return hash_; }
  /// Absent unless the certificate is explicit and holds a point of P-256. It is derived on first use.
  const std::optional<crypto::PublicKey>& key() const;

  /// The check of the issuer's signature. The chain must have passed CertificateStore::link_to_anchor().
  crypto::EcdsaJob signature_job() const;

  bool is_anchor = false;
  /// The next link towards the anchor, once a chain through here has passed check_links().
  std::shared_ptr<Certificate> issuer;
  SignatureState signature_state = SignatureState::unchecked;

  /// A rule's result, kept so that it is worked out once.
  struct Finding {
    bool known = false;
    std::optional<Refusal> refusal;
  };
  Finding links;
  Finding delegation;
  Finding signing_permissions;

 private:
  Bytes canonical_;
  wire::Certificate fields_;
  Bytes32 hash_;
  HashedId8 id_;
  mutable bool key_derived_ = false;
  mutable std::optional<crypto::PublicKey> key_;
};

using CertificatePtr = std::shared_ptr<Certificate>;

/// The last eight bytes of the hash that goes with the certificate's own key.
HashedId8 hashed_id8(ByteView canonical, wire::Curve key_curve);

}  // namespace v2xauth::trust

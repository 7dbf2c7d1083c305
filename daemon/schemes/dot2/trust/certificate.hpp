#pragma once

#include <memory>

#include "crypto/job.hpp"
#include "scheme/record.hpp"
#include "schemes/dot2/wire/keys.hpp"
#include "schemes/dot2/wire/revocation_list.hpp"

namespace v2xauth::dot2 {

using HashedId8 = std::array<uint8_t, wire::hashed_id8_bytes>;
using HashedId10 = std::array<uint8_t, wire::hashed_id10_bytes>;

/// When a root counts that is trusted only through lists. A manager's roots end with its certificate, and the
/// electors can date a change ahead.
struct AnchorPeriod {
  WallTime from = WallTime::min();
  WallTime until = WallTime::max();
};

/// A cached certificate, with the results of its checks. All fields derive from the canonical encoding (IEEE
/// 1609.2, clause 6.1.2), which the id covers. A copy sent with a wrong y coordinate therefore gives the same
/// key as the original, and cannot poison the cache.
class Certificate : public scheme::Certificate, Pinned {
 public:
  enum class SignatureState : uint8_t { unchecked, being_checked, valid, invalid };

  /// `canonical` must be the wire::canonical_encoding() of a certificate that parsed without error.
  explicit Certificate(Bytes canonical);

  const wire::Certificate& fields() const { return fields_; }
  const HashedId8& id() const { return id_; }
  std::string name() const { return to_hex(id_); }
  /// Returns the hash of the canonical encoding, using the algorithm for the certificate's own key.
  const crypto::CurveNumber& hash() const { return hash_; }

  /// Returns the HashedId10 of each equivalent certificate. ECDSA is malleable: anyone can replace s by n -
  /// s, or r by r + n, which keeps the signature valid but changes the certificate's hash.
  const std::vector<HashedId10>& aliases() const;
  /// Whether a HashedId8 or HashedId10 matches one of the aliases.
  bool is_known_as(ByteView id) const;

  /// Returns nothing for an x-only key, and for an implicit certificate until `issuer` is set.
  const std::optional<crypto::PublicKey>& key() const;
  /// Reconstructs an implicit certificate's key with `authority` as issuer (IEEE 1609.2, clause 5.3.2).
  std::optional<crypto::PublicKey> key_under(const Certificate& authority) const;

  /// Returns the job that checks the certificate's signature. Requires an explicit anchor, or `issuer` set.
  crypto::EcdsaJob signature_job() const;

  /// The certificate comes from the trust directory, directly or through a trust list there.
  bool is_configured = false;
  bool is_anchor = false;
  AnchorPeriod anchored;
  /// A message was verified under this certificate. Only that shows an implicit certificate to be genuine.
  bool is_proven = false;
  /// This certificate's key has made a valid signature on another certificate.
  bool has_issued = false;
  /// How many packets in flight name this certificate as their signer.
  uint32_t packets_in_flight = 0;
  /// The load of the trust directory for which the fields below were computed.
  uint64_t epoch = 0;

  /// Set once a chain through this certificate has passed check_links(), and never changed afterwards.
  std::shared_ptr<Certificate> issuer;
  /// An implicit certificate has no signature, and counts as valid.
  SignatureState signature_state = SignatureState::unchecked;

  /// A cached result, valid while its `basis` (the chain length or the CRL generation) stays the same.
  class CachedCheck {
   public:
    bool is_valid_for(uint64_t basis) const { return basis_ == basis; }
    std::optional<Refusal> refusal() const { return refusal_ ? std::optional(*refusal_) : std::nullopt; }
    /// `basis` must not be zero.
    void set(uint64_t basis, const std::optional<Refusal>& refusal) {
      basis_ = basis;
      refusal_ = refusal ? std::make_unique<Refusal>(*refusal) : nullptr;
    }

   private:
    uint64_t basis_ = 0;
    /// A pointer saves memory, since thousands of certificates are cached and few have a refusal.
    std::unique_ptr<Refusal> refusal_;
  };
  CachedCheck links;
  CachedCheck delegation;
  CachedCheck signing_permissions;
  CachedCheck revocation;

 private:
  Bytes canonical_;
  wire::Certificate fields_;
  crypto::CurveNumber hash_;
  HashedId8 id_;
  mutable std::optional<crypto::PublicKey> key_;
  mutable std::vector<HashedId10> aliases_;
};

using CertificatePtr = std::shared_ptr<Certificate>;

/// Returns the HashedId8: the last eight bytes of the whole-certificate hash (IEEE 1609.2, clause 5.3.9).
HashedId8 hashed_id8(ByteView canonical, Curve key_curve);

HashedId8 id_of(const wire::Certificate& certificate);

/// Names a CA by its id. An end entity's id is left out, to keep vehicles' pseudonyms out of logs.
Detail describe(const Certificate& certificate);

/// Returns what is signed (IEEE 1609.2, clause 5.3.1): H(H(data) || H(signer's canonical certificate)), where
/// H is the hash for the signer's curve. A self-signed certificate hashes the empty string as the second
/// input. The same formula gives the scalar that reconstructs an implicit certificate's key.
crypto::CurveNumber signed_digest(Curve curve, ByteView to_be_signed, const crypto::CurveNumber& signer_hash);

/// If the signature and the key are on different curves, the returned job fails verification.
crypto::EcdsaJob signature_job(const crypto::PublicKey& key, const crypto::CurveNumber& digest,
                               const wire::Signature& signature);

}  // namespace v2xauth::dot2

#pragma once

#include <memory>

#include "base/memory/prefetch.hpp"
#include "crypto/job.hpp"
#include "schemes/dot2/wire/revocation_list.hpp"

namespace v2xauth::dot2 {

using HashedId8 = std::array<uint8_t, wire::hashed_id8_bytes>;
using HashedId10 = std::array<uint8_t, wire::hashed_id10_bytes>;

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
  /// Of the canonical bytes, with the hash that goes with the certificate's own key.
  const crypto::CurveNumber& hash() const { return hash_; }

  /// Anyone can give a signature another form that is just as good: n - s for s, and r + n for r. Each form
  /// has a hash of its own. These are the ends of all of them.
  const std::vector<HashedId10>& aliases() const;
  /// Takes a HashedId8 or a HashedId10.
  bool is_known_as(ByteView id) const;

  /// Absent if the key is an x alone, and for an implicit certificate until `issuer` is set.
  const std::optional<crypto::PublicKey>& key() const;
  /// The key of an implicit certificate, were that its issuer.
  std::optional<crypto::PublicKey> key_under(const Certificate& authority) const;

  /// The check of the issuer's signature, for an explicit anchor or a certificate whose `issuer` is set.
  crypto::EcdsaJob signature_job() const;

  /// Asks for what is read when a packet is settled.
  void prefetch_findings() const {
    prefetch(this, reinterpret_cast<const char*>(&fields_.issuer) - reinterpret_cast<const char*>(this));
    prefetch(&id_, sizeof id_);
  }

  /// It is from the trust directory, or from a list in it.
  bool is_configured = false;
  bool is_anchor = false;
  /// For a root that only managers' lists make an anchor: when the last of those managers ends.
  WallTime anchor_until = WallTime::max();
  /// A message was verified under it. Nothing else shows that an implicit certificate is real.
  bool is_proven = false;
  /// A good signature of its key was found on a certificate.
  bool has_issued = false;
  /// Which loading of the trust directory all that follows rests on.
  uint64_t epoch = 0;

  /// The next link, once a chain through here has passed check_links(). It never changes after that.
  std::shared_ptr<Certificate> issuer;
  /// An implicit certificate has no signature, and counts as valid.
  SignatureState signature_state = SignatureState::unchecked;

  /// A rule's result, kept so that it is worked out once. It holds while the rule's `basis` stays the same.
  class Finding {
   public:
    bool rests_on(uint64_t basis) const { return basis_ == basis; }
    std::optional<Refusal> refusal() const { return refusal_ ? std::optional(*refusal_) : std::nullopt; }
    /// A basis is never zero.
    void set(uint64_t basis, const std::optional<Refusal>& refusal) {
      basis_ = basis;
      refusal_ = refusal ? std::make_unique<Refusal>(*refusal) : nullptr;
    }

   private:
    uint64_t basis_ = 0;
    /// Most certificates have none, and thousands are kept.
    std::unique_ptr<Refusal> refusal_;
  };
  Finding links;
  Finding delegation;
  Finding signing_permissions;
  Finding revocation;

 private:
  Bytes canonical_;
  wire::Certificate fields_;
  crypto::CurveNumber hash_;
  HashedId8 id_;
  mutable std::optional<crypto::PublicKey> key_;
  mutable std::vector<HashedId10> aliases_;
};

using CertificatePtr = std::shared_ptr<Certificate>;

/// The last eight bytes of the hash that goes with the certificate's own key.
HashedId8 hashed_id8(ByteView canonical, Curve key_curve);

/// Names an authority, but not a vehicle: its id is in the record already, and should stay out of logs.
Detail describe(const Certificate& certificate);

}  // namespace v2xauth::dot2

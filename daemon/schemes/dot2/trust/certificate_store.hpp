#pragma once

#include "base/memory/lru_map.hpp"
#include "schemes/dot2/trust/chain_rules.hpp"
#include "schemes/dot2/trust/revocation/revocations.hpp"

namespace v2xauth::dot2 {

/// Holds all known certificates by HashedId8, and the revocations. Not thread-safe. Three separate pools keep
/// one kind from evicting another: configured (from the operator), proven (a message was verified under the
/// certificate) and recent (only received).
class CertificateStore {
 public:
  CertificateStore() : CertificateStore(limits::default_certificates) {}
  explicit CertificateStore(size_t capacity) : CertificateStore(capacity, capacity) {}
  CertificateStore(size_t recent_capacity, size_t proven_capacity)
      : recent_capacity_(recent_capacity), proven_(proven_capacity), recent_(recent_capacity) {}

  /// Adds one of the operator's certificates. This is the only way for a self-signed certificate to become a
  /// trust anchor: permanently, or until `listed_until`, when its trust list manager expires.
  CertificatePtr configure(const wire::Certificate& certificate, std::optional<WallTime> listed_until = {});
  /// Replaces the configured certificates and revocations with those of `loaded`. Certificates received over
  /// the air stay cached, and are checked again on their next use.
  void adopt(CertificateStore loaded);

  /// Caches a certificate from a packet, and returns the cached object.
  CertificatePtr remember(const wire::Certificate& certificate);
  /// Returns null if the signer is unknown. Caches every certificate in the packet, whatever its outcome.
  CertificatePtr find_signer(const wire::SignedData& data);
  /// Adds a signer and its chain to the proven pool, after one of its messages was verified.
  void prove(const CertificatePtr& signer);
  /// Returns the CAs learned over the air under which messages were recently verified. The counter below
  /// grows whenever that set changes.
  std::vector<Bytes> heard_authorities() const;
  uint64_t heard_authority_changes() const { return heard_authority_changes_; }
  /// Restores one of heard_authorities() after a restart. Its chain is checked again.
  void restore_authority(ByteView canonical);
  /// The proven signers that are revoked now.
  std::vector<CertificatePtr> revoked_signers();
  /// Returns null if the HashedId8 is unknown.
  CertificatePtr find(ByteView id);
  /// Returns the public key. An implicit certificate needs its issuer for that, but no path to an anchor.
  std::optional<crypto::PublicKey> key_of(const Certificate& certificate);

  /// Builds the chain from `certificate` to a trust anchor, and sets each `issuer` if it passes
  /// check_links(). The result is cached unless an issuer is missing, since it may arrive later.
  std::optional<Refusal> link_to_anchor(const CertificatePtr& certificate);
  /// Like link_to_anchor(), for a chain without an anchor. Follows issuers only while they are configured.
  std::optional<Refusal> link_to_configured(const CertificatePtr& certificate);
  /// Returns the HashedId8 of the issuer that link_to_anchor() last failed to find.
  const HashedId8& missing_issuer() const { return missing_issuer_; }

  Revocations& revocations() { return revocations_; }
  const Revocations& revocations() const { return revocations_; }
  /// Returns the latest linkage period (iCert) under which a message was verified.
  unsigned period_in_use() const { return period_in_use_; }

  /// An unproven certificate stays cached for at least this many uses() of the store.
  size_t recent_capacity() const { return recent_capacity_; }
  uint64_t uses() const { return uses_; }
  /// Counts the certificates that are trust anchors at `time`.
  size_t anchor_count(WallTime time) const;

 private:
  using Path = std::vector<CertificatePtr>;

  /// Fills `path_` with the issuers that can be found.
  std::optional<Refusal> find_path(const CertificatePtr& lowest);
  static std::optional<Refusal> link(const Path& path);
  CertificatePtr make_heard(Bytes canonical) const;
  void keep_proven(const CertificatePtr& certificate);

  size_t recent_capacity_;
  uint64_t uses_ = 0;
  uint64_t epoch_ = 0;
  unsigned period_in_use_ = 0;
  HashedId8 missing_issuer_{};
  /// Scratch buffers, reused so that a known certificate costs no allocation.
  Bytes canonical_;
  Path path_;
  std::unordered_map<uint64_t, CertificatePtr> configured_;
  LruMap<uint64_t, CertificatePtr, SaltedHash> proven_;
  LruMap<uint64_t, CertificatePtr, SaltedHash> recent_;
  LruMap<uint64_t, Bytes, SaltedHash> heard_authorities_{limits::heard_authorities};
  uint64_t heard_authority_changes_ = 0;
  Revocations revocations_;
};

}  // namespace v2xauth::dot2

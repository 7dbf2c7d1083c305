#pragma once

#include "base/memory/lru_map.hpp"
#include "schemes/dot2/trust/chain_rules.hpp"
#include "schemes/dot2/trust/revocation/revocations.hpp"

namespace v2xauth::dot2 {

/// Every certificate that is known, by HashedId8, and what is revoked. For one thread at a time.
///
/// There are three spaces, and none can push anything out of another: the operator's certificates, those
/// under which a message was verified, and those that were merely heard.
class CertificateStore {
 public:
  CertificateStore() : CertificateStore(limits::default_certificates) {}
  explicit CertificateStore(size_t capacity) : CertificateStore(capacity, capacity) {}
  CertificateStore(size_t recent_capacity, size_t proven_capacity)
      : recent_capacity_(recent_capacity), proven_(proven_capacity), recent_(recent_capacity) {}

  /// Adds one of the operator's certificates. Only here does a self-signed one become an anchor: for good,
  /// or until the manager who lists it ends.
  CertificatePtr configure(const wire::Certificate& certificate, std::optional<WallTime> listed_until = {});
  /// Takes the operator's certificates and the revocations of `loaded` in place of its own. What was heard
  /// stays known, and is judged afresh when it is next used.
  void adopt(CertificateStore loaded);

  /// The remembered form of a certificate from a packet.
  CertificatePtr remember(const wire::Certificate& certificate);
  /// Null if it is not known. Remembers every certificate in the packet, whatever becomes of the packet.
  CertificatePtr find_signer(const wire::SignedData& data);
  /// Keeps a signer and its chain, because a message of theirs was verified.
  void prove(const CertificatePtr& signer);
  /// The overheard authorities under which messages were verified lately, and a number that grows when they
  /// change.
  std::vector<Bytes> heard_authorities() const;
  uint64_t heard_authority_changes() const { return heard_authority_changes_; }
  /// Takes one of those back, after a restart. Its chain is judged afresh.
  void restore_authority(ByteView canonical);
  /// The proven signers that are revoked now.
  std::vector<CertificatePtr> revoked_signers();
  /// Null if the HashedId8 is not known.
  CertificatePtr find(ByteView id);
  /// For an implicit certificate, this needs its issuer, but no path to an anchor.
  std::optional<crypto::PublicKey> key_of(const Certificate& certificate);

  /// Follows issuers from `certificate` to an anchor. If there is a path that passes check_links(), every
  /// link's `issuer` is set. The answer is kept unless an issuer is missing, since that may yet be heard.
  std::optional<Refusal> link_to_anchor(const CertificatePtr& certificate);
  /// The same for as many of the operator's own certificates as lie above one that has no anchor.
  std::optional<Refusal> link_to_configured(const CertificatePtr& certificate);
  /// Where the last search of link_to_anchor() for an issuer ended.
  const HashedId8& missing_issuer() const { return missing_issuer_; }

  Revocations& revocations() { return revocations_; }
  const Revocations& revocations() const { return revocations_; }
  /// The latest linkage period under which a message was verified.
  unsigned period_in_use() const { return period_in_use_; }

  /// A certificate that is not proven outlasts at least this many uses of the store.
  size_t recent_capacity() const { return recent_capacity_; }
  uint64_t uses() const { return uses_; }
  /// Those that are anchors at that time.
  size_t anchor_count(WallTime time) const;

 private:
  using Path = std::vector<CertificatePtr>;

  /// Fills path_ as far as it gets.
  std::optional<Refusal> find_path(const CertificatePtr& lowest);
  static std::optional<Refusal> link(const Path& path);
  CertificatePtr make_heard(Bytes canonical) const;
  void keep_proven(const CertificatePtr& certificate);

  size_t recent_capacity_;
  uint64_t uses_ = 0;
  uint64_t epoch_ = 0;
  unsigned period_in_use_ = 0;
  HashedId8 missing_issuer_{};
  /// These two are kept so that a certificate which is known already costs no allocation.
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

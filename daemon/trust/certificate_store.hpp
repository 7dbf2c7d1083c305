#pragma once

#include "base/limits.hpp"
#include "base/lru_map.hpp"
#include "trust/chain_rules.hpp"

namespace v2xauth::trust {

/// Every certificate that is known, by HashedId8. For one thread.
///
/// There are three spaces, and none can push anything out of another: the operator's certificates, those
/// under which a message was verified, and those that were merely heard.
class CertificateStore {
 public:
  explicit CertificateStore(size_t recent_capacity = limits::recent_certificates,
                            size_t proven_capacity = limits::proven_certificates)
      : recent_capacity_(recent_capacity), proven_(proven_capacity), recent_(recent_capacity) {}

  /// Adds one of the operator's certificates. Only here does a self-signed one become an anchor.
  CertificatePtr configure(const wire::Certificate& certificate);
  /// The remembered form of a certificate from a packet.
  CertificatePtr remember(const wire::Certificate& certificate);
  /// Keeps a signer and its chain, because a message of theirs was verified.
  void prove(const CertificatePtr& signer);

  /// Null if the HashedId8 is not known.
  CertificatePtr find(ByteView id);

  /// Follows issuers from `certificate` to an anchor. If there is a path that passes check_links(), every
  /// link's `issuer` is set. The answer is kept unless an issuer is missing, since that may yet be heard.
  std::optional<Refusal> link_to_anchor(const CertificatePtr& certificate);

  /// A certificate that is not proven outlasts at least this many uses of the store.
  size_t recent_capacity() const { return recent_capacity_; }
  uint64_t uses() const { return uses_; }

  size_t anchor_count() const;

 private:
  std::optional<Refusal> find_path(Chain& chain);

  size_t recent_capacity_;
  uint64_t uses_ = 0;
  std::unordered_map<uint64_t, CertificatePtr> configured_;
  LruMap<uint64_t, CertificatePtr, SaltedHash> proven_;
  LruMap<uint64_t, CertificatePtr, SaltedHash> recent_;
};

}  // namespace v2xauth::trust

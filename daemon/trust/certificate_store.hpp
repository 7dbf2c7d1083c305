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
      : proven_(proven_capacity), recent_(recent_capacity) {}

  /// Adds one of the operator's certificates. Only here does a self-signed one become an anchor.
  CertificatePtr configure(const wire::Certificate& certificate);
  /// The remembered form of a certificate from a packet.
  CertificatePtr remember(const wire::Certificate& certificate);
  /// Keeps a signer and its chain, because a message of theirs was verified.
  void prove(const CertificatePtr& signer);

  /// Null if the HashedId8 is not known.
  CertificatePtr find(ByteView id);

  /// Follows issuers from `certificate` to an anchor. If there is a path and its links keep the rules,
  /// every link's `issuer` is set. Signatures are not checked here: they are jobs.
  std::optional<Refusal> link_to_anchor(const CertificatePtr& certificate, Chain& chain);
  /// link_to_anchor() and the rules for a signer of messages. The answer is kept unless an issuer is missing.
  std::optional<Refusal> trace(const CertificatePtr& signer);

  size_t anchor_count() const;

 private:
  std::optional<Refusal> find_path(Chain& chain);

  std::unordered_map<uint64_t, CertificatePtr> configured_;
  LruMap<uint64_t, CertificatePtr, SaltedHash> proven_;
  LruMap<uint64_t, CertificatePtr, SaltedHash> recent_;
};

}  // namespace v2xauth::trust

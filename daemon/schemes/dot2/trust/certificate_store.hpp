#pragma once

#include <atomic>
#include <map>

#include "base/memory/lru_map.hpp"
#include "schemes/dot2/trust/chain_rules.hpp"
#include "schemes/dot2/trust/revocation/revocations.hpp"

namespace v2xauth::dot2 {

/// Who a message says has signed it. Finding that out takes no store.
struct SignerName {
  HashedId8 id{};
  /// The canonical encoding of the signer's certificate. Empty if the message has only its digest.
  Bytes canonical;
  /// The message carries a certificate that other signers may need, so find_signer() will offer() it.
  bool offers_certificates = false;

  void read_from(const wire::SignedData& data);
};

/// Holds certificates by HashedId8, and the revocations. Three separate pools keep one kind from evicting
/// another: configured (from the operator), proven (a message was verified under the certificate) and recent
/// (only received).
///
/// A certificate is remembered by its canonical bytes, from which its key is derived, so a copy with a wrong
/// y cannot poison its id. Each one keeps the chain above it, so made-up chains can take several times the
/// usual memory.
///
/// A store can be divided into partitions for different threads. These share the operator's certificates, the
/// authorities from the air and the revocations, but make Certificate objects of their own. A call that
/// changes something shared must run alone: configure(), adopt(), offer(), restore_authority(), and where
/// they say so find_signer() and prove().
class CertificateStore {
 public:
  CertificateStore() : CertificateStore(limits::default_certificates) {}
  explicit CertificateStore(size_t capacity) : CertificateStore(capacity, capacity) {}
  CertificateStore(size_t recent_capacity, size_t proven_capacity);

  /// Returns one of `count` partitions, which together have this store's capacity.
  CertificateStore make_partition(size_t count) const;

  /// Adds one of the operator's certificates. This is the only way for a self-signed certificate to become a
  /// trust anchor.
  CertificatePtr configure(const wire::Certificate& certificate, AnchorPeriod anchored = {});
  /// Undoes configure(). No chain may have been built through the certificate yet.
  void withdraw(const HashedId8& id) { shared_->configured.erase(big_endian(id)); }
  /// Some senders wrongly hash an issuer's certificate as it is stored. These two find its file by that hash.
  void note_file_of(const wire::Certificate& certificate, const std::string& file);
  const std::string* file_of_misnamed(const HashedId8& id) const;
  /// Replaces the configured certificates and revocations with those of `loaded`. Certificates received over
  /// the air stay cached, and are checked again on their next use.
  void adopt(CertificateStore loaded);

  /// Caches a certificate from a packet, and returns the cached object.
  CertificatePtr remember(const wire::Certificate& certificate);
  /// Keeps a certificate for any partition that may ask for it, such as an authority's.
  void offer(const wire::Certificate& certificate);
  /// Whether a few more calls of offer() could evict a certificate.
  bool is_nearly_full_of_offers() const {
    return shared_->offered.size() + limits::chain_length >= shared_->most_offered;
  }

  /// Returns null if the signer is unknown. Caches every certificate in the packet, whatever its outcome.
  CertificatePtr find_signer(const wire::SignedData& data, const SignerName& name);
  CertificatePtr find_signer(const wire::SignedData& data);

  /// Whether the chain has an authority from the air that is not yet among heard_authorities().
  bool has_new_authority(const Chain& chain) const;
  /// Adds a signer and its chain to the proven pool, after one of its messages was verified. With
  /// `adds_authorities`, the call must run alone.
  void prove(const CertificatePtr& signer, bool adds_authorities);

  /// Returns the CAs learned over the air under which messages were recently verified. The counter below
  /// grows whenever that set changes.
  std::vector<Bytes> heard_authorities() const;
  uint64_t heard_authority_changes() const { return shared_->heard_authority_changes; }
  /// Restores one of heard_authorities() after a restart. Its chain is checked again.
  void restore_authority(ByteView canonical);
  /// The proven signers that are revoked now.
  std::vector<CertificatePtr> revoked_signers();
  /// Asks for the memory of a proven signer that will be looked up shortly.
  void prefetch_signer(const HashedId8& id) const;
  /// Returns null if the HashedId8 is unknown.
  CertificatePtr find(ByteView id);
  /// The configured authorities but for roots, and those from the air under which a message has been
  /// verified.
  std::vector<CertificatePtr> authorities();
  /// Returns the public key. An implicit certificate needs its issuer for that, but no path to an anchor.
  std::optional<crypto::PublicKey> key_of(const Certificate& certificate);

  /// Builds the chain from `certificate` to a trust anchor, and sets each `issuer` if it passes
  /// check_links(). The result is cached unless an issuer is missing, since it may arrive later.
  std::optional<Refusal> link_to_anchor(const CertificatePtr& certificate);
  /// Like link_to_anchor(), for a chain without an anchor. Follows issuers only while they are configured.
  std::optional<Refusal> link_to_configured(const CertificatePtr& certificate);
  /// Returns the HashedId8 of the issuer that link_to_anchor() last failed to find.
  const HashedId8& missing_issuer() const { return missing_issuer_; }

  Revocations& revocations() { return shared_->revocations; }
  const Revocations& revocations() const { return shared_->revocations; }
  /// Returns the latest linkage period (iCert) under which a message was verified.
  unsigned period_in_use() const { return shared_->period_in_use; }

  /// An unproven certificate stays cached for at least this many uses() of the store.
  size_t recent_capacity() const { return recent_capacity_; }
  uint64_t uses() const { return uses_; }
  /// Counts the certificates that are trust anchors at `time`.
  size_t anchor_count(WallTime time) const;

 private:
  using Path = std::vector<CertificatePtr>;
  using Encodings = LruMap<uint64_t, Bytes, SaltedHash>;

  struct Shared {
    explicit Shared(size_t capacity) : most_offered(std::max<size_t>(capacity / 4, 64)) {}

    /// Counts the loads of the trust directory.
    uint64_t epoch = 0;
    std::unordered_map<uint64_t, CertificatePtr> configured;
    std::map<HashedId8, std::string> misnamed;
    size_t most_offered;
    Encodings offered{most_offered};
    Encodings heard_authorities{limits::heard_authorities};
    uint64_t heard_authority_changes = 0;
    std::atomic<unsigned> period_in_use = 0;
    Revocations revocations;
  };

  CertificatePtr remember(ByteView canonical, const HashedId8& id);
  CertificatePtr find_configured(uint64_t id);

  /// Fills `path_` with the issuers that can be found.
  std::optional<Refusal> find_path(const CertificatePtr& lowest);
  static std::optional<Refusal> link(const Path& path);
  CertificatePtr make_heard(ByteView canonical) const;
  void keep_authority(const Certificate& authority);

  std::shared_ptr<Shared> shared_;
  bool is_partition_ = false;
  size_t recent_capacity_;
  size_t proven_capacity_;
  uint64_t uses_ = 0;
  HashedId8 missing_issuer_{};
  /// Scratch buffers, reused so that a known certificate costs no allocation.
  Bytes canonical_;
  Path path_;
  /// A partition's own copies of the configured certificates that it has needed.
  std::unordered_map<uint64_t, CertificatePtr> copies_;
  uint64_t epoch_of_copies_ = 0;
  LruMap<uint64_t, CertificatePtr, SaltedHash> proven_;
  LruMap<uint64_t, CertificatePtr, SaltedHash> recent_;
};

}  // namespace v2xauth::dot2

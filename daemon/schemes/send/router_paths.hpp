#pragma once

#include <list>
#include <map>

#include "base/outcome.hpp"
#include "schemes/send/x509.hpp"

namespace v2xauth::send {

/// What a router's certificate must authorise for one message (RFC 3971, sections 6.3.1 and 7.3).
struct RouterClaim {
  WallTime time;
  std::span<const Ipv6Prefix> prefixes;
  bool needs_router_usage = true;
};

/// Routers' X.509 certificates, with their certification paths to trust anchors (RFC 3971, section 6).
///
/// Paths grow down from the anchors as certificates arrive, so a message costs only a look-up, and no
/// certificate is checked under a key that an attacker chose. Each certificate is tried under every issuer
/// with a matching name, so a forged issuer cannot hide the real one.
class RouterPaths {
 public:
  RouterPaths() = default;
  /// With deadlines, certificates received on the link get at most a twentieth of the thread's time.
  explicit RouterPaths(bool has_deadlines) : has_deadlines_(has_deadlines) {}
  RouterPaths(RouterPaths&&) = default;
  RouterPaths& operator=(RouterPaths&&) = default;

  /// Adds one of the operator's certificates. A self-signed certificate becomes a trust anchor.
  void configure(const x509::Certificate& certificate) { add(certificate, false); }
  /// Returns the configured certificate that signed the CRL, or null.
  x509::Certificate signer_of(const x509::RevocationList& list) const;
  /// Adds a CRL. It applies to certificates whose issuer signed it, even an issuer learned from the link.
  void add_revocations(const x509::RevocationList& list);

  void remember(const x509::Certificate& certificate);
  /// Adds a DER certificate received on the link, which padding may follow. Returns why it was not processed.
  std::optional<Refusal> learn_certificates(ByteView der);
  /// Replaces the configured certificates and CRLs. Those received on the link stay, and are checked again.
  void adopt(RouterPaths loaded);

  /// Returns the received certificates that have a path. The counter grows when they may have changed.
  std::vector<x509::Certificate> overheard() const;
  uint64_t overheard_changes() const { return overheard_changes_ + edition_; }

  size_t anchor_count() const { return anchors_; }
  /// Grows with each adopt().
  uint64_t edition() const { return edition_; }

  /// Returns the key with a Signature option's Key Hash, under any hash. Empty if no certificate has it.
  ByteView key_named(ByteView key_hash) const;
  /// Succeeds if any certification path for `key` authorises the claim.
  std::optional<Refusal> authorise(ByteView key, const RouterClaim& claim) const;

  /// Sets `chain` to a known certificate's best path, and returns why it has no usable path, if so.
  std::optional<Refusal> find_path(const x509::Certificate& certificate, x509::Chain& chain) const;

 private:
  struct Path {
    x509::Chain chain;
    x509::Validity validity;
    std::vector<Ipv6Range> addresses;
    bool is_revoked = false;
  };
  struct Node {
    x509::Certificate certificate;
    Bytes32 id{};
    Bytes key;
    bool is_from_link = false;
    bool is_for_a_router = false;
    /// Sorted with the best path first.
    std::vector<Path> paths;
    /// Why this certificate, or one above it, is invalid.
    std::string problem;

    bool is_proven() const { return !paths.empty() && !paths[0].is_revoked; }
  };
  using KeyHash = std::array<uint8_t, 16>;

  const Node* find(const Bytes32& id) const;
  void add(const x509::Certificate& certificate, bool is_from_link);
  /// `chain` is a path of an issuer, or empty for an anchor.
  void try_path(Node& node, x509::Chain chain);
  void note_problem(Node& node, const std::string& problem);
  bool is_revoked(const x509::Chain& chain) const;
  static void rank_paths(Node& node);
  void evict_beyond(size_t most, bool proven);
  static Refusal lack_of_path(const Node& node);
  static std::optional<Refusal> check_claim(const Node& node, const Path& path, const RouterClaim& claim);

  /// In LRU order, with the most recently received certificate last.
  std::list<Node> nodes_;
  std::multimap<KeyHash, const Node*> by_key_hash_;
  std::vector<x509::RevocationList> lists_;
  uint64_t overheard_changes_ = 0;
  size_t anchors_ = 0;
  uint64_t edition_ = 0;
  bool has_deadlines_ = false;
  /// The rate limiter's state: when the time spent on received certificates will have been paid back.
  SteadyTime earned_at_;
};

}  // namespace v2xauth::send

#pragma once

#include <list>
#include <map>

#include "base/outcome.hpp"
#include "schemes/send/x509.hpp"

namespace v2xauth::send {

/// What a message asks of its router's certificate.
struct RouterClaim {
  WallTime time;
  std::span<const Ipv6Prefix> prefixes;
  bool needs_router_usage = true;
};

/// Routers' X.509 certificates, with their paths to anchors.
///
/// Paths grow from the anchors down as certificates come, so a message costs only a look-up, and no signature
/// is ever checked under a key that a stranger chose. Each certificate is tried under every issuer of that
/// name, so a forged one cannot hide the real one.
class RouterPaths {
 public:
  RouterPaths() = default;
  /// With deadlines, overheard certificates get a twentieth of the thread's time at most.
  explicit RouterPaths(bool has_deadlines) : has_deadlines_(has_deadlines) {}
  RouterPaths(RouterPaths&&) = default;
  RouterPaths& operator=(RouterPaths&&) = default;

  /// One that is self-signed is an anchor.
  void configure(const x509::Certificate& certificate) { add(certificate, false); }
  /// Among the configured certificates; null if there is none.
  x509::Certificate signer_of(const x509::RevocationList& list) const;
  /// It counts against the certificates whose issuer has signed it, even one that is only overheard.
  void add_revocations(const x509::RevocationList& list);

  void remember(const x509::Certificate& certificate);
  /// Padding may follow it. Returns why it was not looked at.
  std::optional<Refusal> overhear(ByteView der);
  /// Takes the other's certificates and lists in place of its own. What was overheard stays, and is judged
  /// afresh.
  void adopt(RouterPaths loaded);

  /// The overheard certificates that have a path, and a number that grows when they may have changed.
  std::vector<x509::Certificate> overheard() const;
  uint64_t overheard_changes() const { return overheard_changes_ + edition_; }

  size_t anchor_count() const { return anchors_; }
  /// Grows with each adopt().
  uint64_t edition() const { return edition_; }

  /// The key that a Signature option names, by any hash. Empty if no certificate has it.
  ByteView key_named(ByteView key_hash) const;
  /// Passes if any path for this key does.
  std::optional<Refusal> authorise(ByteView key, const RouterClaim& claim) const;

  /// For one that is configured or remembered: its best path, or why it has none.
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
    bool is_overheard = false;
    bool is_for_a_router = false;
    /// The best first.
    std::vector<Path> paths;
    /// What is wrong with it, or with one above it.
    std::string problem;

    bool is_proven() const { return !paths.empty() && !paths[0].is_revoked; }
  };
  using KeyHash = std::array<uint8_t, 16>;

  const Node* find(const Bytes32& id) const;
  void add(const x509::Certificate& certificate, bool is_overheard);
  /// `chain` is a path of an issuer, or empty for an anchor.
  void try_path(Node& node, x509::Chain chain);
  void note_problem(Node& node, const std::string& problem);
  bool is_revoked(const x509::Chain& chain) const;
  static void rank_paths(Node& node);
  void forget_beyond(size_t most, bool proven);
  static Refusal lack_of_path(const Node& node);
  static std::optional<Refusal> check_claim(const Node& node, const Path& path, const RouterClaim& claim);

  /// The one that was heard last comes last.
  std::list<Node> nodes_;
  std::multimap<KeyHash, const Node*> by_key_hash_;
  std::vector<x509::RevocationList> lists_;
  uint64_t overheard_changes_ = 0;
  size_t anchors_ = 0;
  uint64_t edition_ = 0;
  bool has_deadlines_ = false;
  /// When the time spent so far will have been earned.
  SteadyTime earned_at_;
};

}  // namespace v2xauth::send

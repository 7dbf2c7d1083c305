#pragma once

#include "base/memory/lru_map.hpp"
#include "base/memory/salted_hash.hpp"
#include "base/outcome.hpp"
#include "scheme/policy.hpp"
#include "schemes/send/ndp.hpp"
#include "schemes/send/settings.hpp"

namespace v2xauth::send {

/// Identifies the sender whose clock a timestamp comes from.
struct SendPeer {
  Ipv6Address address{};
  /// Zero if the address is a CGA. Any other address is unproven, so the key is part of the identity.
  uint64_t key_name = 0;

  bool operator==(const SendPeer&) const = default;

  struct Hash {
    SaltedHash salted;

    size_t operator()(const SendPeer& peer) const {
      const ByteView bytes(peer.address);
      return salted(salted(salted(peer.key_name) ^ big_endian(bytes.first(8))) ^ big_endian(bytes.last(8)));
    }
  };
};

/// Remembers each peer's last timestamp and the nonces of solicitations, from verified SEND messages. An
/// evicted peer counts as new again, but the freshness window and the replay cache still apply to it.
class SendHistory {
 public:
  SendHistory(const scheme::Policy& policy, const Settings& settings);

  // These three functions take signed messages only.

  /// Checks that a known peer's clock has not fallen behind its last timestamp (RFC 3971, section 5.3.4.2).
  std::optional<Refusal> check_timestamp(const SendPeer& sender, const NdMessage& message, WallTime present);
  /// Whether an advertisement echoes the nonce of a recent solicitation (RFC 3971, section 5.3.4.1) from its
  /// destination, or from any node if the destination is multicast.
  bool is_solicited(const NdMessage& message, WallTime present);
  void remember(const SendPeer& sender, const NdMessage& message, WallTime present);

 private:
  struct Peer {
    WallTime timestamp;
    WallTime arrival;
  };

  Peer* known_peer(const SendPeer& sender, WallTime present);

  const scheme::Policy& policy_;
  const Settings& settings_;
  LruMap<SendPeer, Peer, SendPeer::Hash> peers_;
  LruMap<uint64_t, WallTime, SaltedHash> solicitations_;
};

}  // namespace v2xauth::send

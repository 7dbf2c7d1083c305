#pragma once

#include "base/memory/lru_map.hpp"
#include "base/memory/salted_hash.hpp"
#include "base/outcome.hpp"
#include "scheme/policy.hpp"
#include "schemes/send/ndp.hpp"
#include "schemes/send/settings.hpp"

namespace v2xauth::send {

/// Whose clock a timestamp is from.
struct SendPeer {
  Ipv6Address address{};
  /// Zero if the address is a CGA. Otherwise nothing proves it, so the key counts too.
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

/// What verified SEND messages leave behind: each peer's last timestamp, and the nonces of solicitations. A
/// peer that is forgotten is a new peer again, which the freshness window and the duplicate memory still
/// bind.
class SendHistory {
 public:
  SendHistory(const scheme::Policy& policy, const Settings& settings);

  // These are for signed messages.

  /// RFC 3971's rule for a known peer: its clock may not fall behind where it was last seen to be.
  std::optional<Refusal> check_timestamp(const SendPeer& sender, const NdMessage& message, WallTime present);
  /// Whether an advertisement echoes a recent solicitation of its destination, or of anyone if that is a
  /// group.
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

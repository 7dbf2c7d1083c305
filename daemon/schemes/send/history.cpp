#include "schemes/send/history.hpp"

#include "base/format_detail.hpp"
#include "base/limits.hpp"
#include "crypto/hash/sha256/blocks.hpp"

namespace v2xauth::send {
namespace {

/// A router may wait some seconds before it answers.
constexpr std::chrono::seconds nonce_lifetime(10);

uint64_t solicitation_name(ByteView nonce, const Ipv6Address& solicitor) {
  return big_endian(ByteView(crypto::sha::Hasher().add(solicitor).add(nonce).digest()).first(8));
}

}  // namespace

SendHistory::SendHistory(const scheme::Policy& policy, const Settings& settings)
    : policy_(policy),
      settings_(settings),
      peers_(limits::send_peers),
      solicitations_(2 * limits::send_peers) {}

/// A peer is forgotten after twice the freshness window, since by then all its older messages are stale.
SendHistory::Peer* SendHistory::known_peer(const SendPeer& sender, WallTime present) {
  Peer* const peer = peers_.find(sender);
  return peer != nullptr &&
                 std::chrono::abs(present - peer->arrival) <= 2 * policy_.freshness.neighbor_discovery.max_age
             ? peer
             : nullptr;
}

std::optional<Refusal> SendHistory::check_timestamp(const SendPeer& sender, const NdMessage& message,
                                                    WallTime present) {
  const Peer* const peer = known_peer(sender, present);
  if (peer == nullptr) return std::nullopt;
  const double lag = in_seconds(present - peer->arrival) * (1 - settings_.drift) -
                     in_seconds(message.timestamp.value() - peer->timestamp);
  if (lag < 2 * in_seconds(settings_.fuzz)) return std::nullopt;
  return Refusal{
      Outcome::stale,
      format_detail("its timestamp is {:.3f} s behind what this sender's last one leads to expect", lag)};
}

bool SendHistory::is_solicited(const NdMessage& message, WallTime present) {
  const Ipv6Address solicitor = is_multicast(message.destination) ? Ipv6Address{} : message.destination;
  const WallTime* const heard = solicitations_.find(solicitation_name(message.nonce, solicitor));
  return heard != nullptr && std::chrono::abs(present - *heard) <= nonce_lifetime;
}

void SendHistory::remember(const SendPeer& sender, const NdMessage& message, WallTime present) {
  const Peer latest{message.timestamp.value(), present};
  const Peer* const peer = known_peer(sender, present);
  if (peer == nullptr || latest.timestamp > peer->timestamp) peers_.find_or_insert(sender, latest) = latest;
  if (!message.is_solicitation()) return;
  for (const Ipv6Address& solicitor : {message.source, Ipv6Address{}})
    solicitations_.find_or_insert(solicitation_name(message.nonce, solicitor), present) = present;
}

}  // namespace v2xauth::send

// This form of the hash-chain scheme departs from the paper as follows.
// - Each MAC key is derived from its link of the chain. If it were the link, one leaked key would give all
//   later ones.
// - An index passes only in its own period, or a leaked key would work for ever.
// - The tag also covers the envelope, the index and the whole time. The 32 bits that are sent come round
//   after 49.7 days, when a replay would pass. A replay inside the window is a duplicate.
// - The paper leaves key updates open. Here the new secret is wrapped for the subtrees of the remaining
//   members, so that listeners and revoked members cannot read it.
// - The paper claims to authenticate the sender with 256 bits. Every member has every key, so records say
//   "group", and the tag has 96 bits.
#include "base/format_detail.hpp"
#include "schemes/keyed/hashchain/membership.hpp"

namespace v2xauth::keyed {
namespace {

uint32_t generation_in(ByteView name) { return static_cast<uint32_t>(big_endian(name.last(4))); }

const Group::Held* find_chain(const Key& key, ByteView name) {
  return static_cast<const Membership&>(key).group->find(generation_in(name));
}

class HashChainMethod final : public Method {
 public:
  std::optional<Refusal> prepare(const Key& key, const CompactPacket& content,
                                 scheme::Packet& packet) override {
    const Group::Held* const held = find_chain(key, content.name);
    if (held == nullptr) {
      return Refusal{Outcome::unknown_signer,
                     format_detail("no key update has brought generation {} of this group",
                                   generation_in(content.name))};
    }
    const HashChain& chain = *held->chain;
    const std::optional<CompactTime> time = chain.time_of(content.index, static_cast<uint32_t>(content.time));
    if (!time) {
      return Refusal{
          Outcome::outside_validity,
          format_detail("index {} is not one of the chain's for the message's time", content.index)};
    }
    packet.record.generated = from_compact_time(*time);

    crypto::HmacJob job{.key = {held->chain, &chain.key_at(content.index)},
                        .head = chain_tag_head(content.encoding, content.pseudonym, content.index, *time),
                        .head_size = sizeof job.head,
                        .tag_size = chain_tag_bytes,
                        .data = content.payload};
    std::ranges::copy(content.proof, job.tag.begin());
    packet.replay_entry.fingerprint = fingerprint_of(job.head, job.data);
    // Replay quotas and scheduling priority apply to each sender, not to the whole group.
    packet.replay_entry.signer ^= big_endian(content.pseudonym.first(8));
    packet.job = std::move(job);
    return std::nullopt;
  }

  /// The receiver's clock is checked too, since a revoked member could otherwise backdate its messages.
  std::optional<Refusal> revocation(const Key& key, const scheme::Packet& packet) override {
    const Group::Held* const held = find_chain(key, packet.record.signer);
    const WallTime latest = std::max(packet.record.generated.value(), packet.replay_entry.present);
    if (held != nullptr && to_compact_time(latest) < held->replaced_at) return std::nullopt;
    return Refusal{Outcome::revoked,
                   "a key update has replaced this chain; the sender is revoked, or has missed it"};
  }
};

}  // namespace

std::unique_ptr<Method> make_hash_chain_method(KeyRing& /*keys*/) {
  return std::make_unique<HashChainMethod>();
}

}  // namespace v2xauth::keyed

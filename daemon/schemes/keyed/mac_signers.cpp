#include "schemes/keyed/mac_signers.hpp"

#include "crypto/openssl/random.hpp"

namespace v2xauth::keyed {

namespace {

class HashChainSigner final : public scheme::Signer {
 public:
  explicit HashChainSigner(std::shared_ptr<const Group> group) : group_(std::move(group)) {}

  std::string_view scheme() const override { return "hashchain"; }
  /// The generation that follows it changes with each update.
  std::string name() const override { return to_hex(link::Writer().u32(group_->number()).bytes()); }

  void check(const scheme::Message& message) const override {
    scheme::check_compact(message);
    group_->chain_for_sending(scheme::compact_time_of(message));
  }

 private:
  static constexpr CompactTime pseudonym_life_ms = 300'000;

  void sign_checked(std::span<const scheme::Message> messages, std::vector<Bytes>& packets) override {
    for (const scheme::Message& message : messages)
      packets.push_back(packet_of(message, scheme::compact_time_of(message)));
  }

  Bytes packet_of(const scheme::Message& message, CompactTime time) {
    if (!pseudonym_since_ || time < *pseudonym_since_ || time - *pseudonym_since_ >= pseudonym_life_ms) {
      crypto::randomise(pseudonym_);
      pseudonym_since_ = time;
    }
    const std::shared_ptr<const HashChain> chain = group_->chain_for_sending(time);
    const uint64_t draw = big_endian(crypto::random_array<std::array<uint8_t, 8>>());
    const auto index = static_cast<uint32_t>(chain->first_index_at(time) + draw % chain->terms().indices);
    link::Writer packet = compact_envelope(CompactType::hash_chain, chain->terms().name(), message.psid,
                                           message.payload.size());
    const Secret32 tag =
        chain->key_at(index).tag(chain_tag_head(packet.bytes(), pseudonym_, index, time), message.payload);
    packet.raw(pseudonym_).raw(ByteView(tag).first(chain_tag_bytes)).u32(index).u32(time);
    return packet.raw(message.payload).bytes();
  }

  std::shared_ptr<const Group> group_;
  Pseudonym pseudonym_{};
  std::optional<CompactTime> pseudonym_since_;
};

class DkemaSigner final : public scheme::Signer {
 public:
  explicit DkemaSigner(const DkemaSecret& key) : name_(key.name), key_(key.secret) {}

  std::string_view scheme() const override { return "dkema"; }
  std::string name() const override { return to_hex(name_); }
  void check(const scheme::Message& message) const override { scheme::check_compact(message); }

 private:
  void sign_checked(std::span<const scheme::Message> messages, std::vector<Bytes>& packets) override {
    for (const scheme::Message& message : messages) {
      link::Writer packet = compact_message(CompactType::dkema, name_, message.psid,
                                            scheme::compact_time_of(message), message.payload);
      const auto nonce = crypto::random_array<crypto::dkema::Nonce>();
      const Secret32 tag = tag_of(key_, nonce, packet.bytes());
      packets.push_back(packet.raw(nonce).raw(tag).bytes());
    }
  }

  KeyName name_;
  crypto::dkema::Key key_;
};

}  // namespace

std::unique_ptr<scheme::Signer> make_hash_chain_signer(std::shared_ptr<const Group> group) {
  return std::make_unique<HashChainSigner>(std::move(group));
}

std::unique_ptr<scheme::Signer> make_dkema_signer(const DkemaSecret& key) {
  return std::make_unique<DkemaSigner>(key);
}

}  // namespace v2xauth::keyed

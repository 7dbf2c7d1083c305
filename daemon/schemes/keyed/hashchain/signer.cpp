#include "schemes/keyed/hashchain/group.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "crypto/openssl/random.hpp"
#include "schemes/keyed/key_ring.hpp"

namespace v2xauth::keyed {

namespace {

class HashChainSigner final : public scheme::Signer {
 public:
  explicit HashChainSigner(std::shared_ptr<const Group> group) : group_(std::move(group)) {}

  std::string_view scheme() const override { return GroupMember::scheme; }
  /// The name leaves out the generation, which changes with each update.
  std::string name() const override { return to_hex(link::Writer().u32(group_->number()).bytes()); }

  void check(const scheme::Message& message) const override {
    check_compact(message);
    group_->chain_for_sending(compact_time_of(message));
  }

 private:
  static constexpr CompactTime pseudonym_life_ms = 300'000;

  void sign_checked(std::span<const scheme::Message> messages, std::vector<Bytes>& packets) override {
    for (const scheme::Message& message : messages)
      packets.push_back(packet_of(message, compact_time_of(message)));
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

}  // namespace

std::unique_ptr<scheme::Signer> make_hash_chain_signer(std::shared_ptr<const Group> group) {
  return std::make_unique<HashChainSigner>(std::move(group));
}

std::unique_ptr<scheme::Signer> GroupMember::signer(const scheme::SignerFiles& files,
                                                    const SignerOptions& options) const {
  if (options.ring != nullptr && options.ring->groups().by_number().contains(terms.group)) {
    const Membership& known = *options.ring->groups().by_number().at(terms.group);
    if (known.group->member_number() == number &&
        (files.updates.empty() || files.updates == known.setting.update_file))
      return make_hash_chain_signer(known.group);
    throw Error(
        fmt::format("{} signs and {} verifies in one group, so they must be one member, with one update_file",
                    files.key.string(), known.setting.file.string()));
  }
  const auto group = std::make_shared<Group>(*this);
  if (!files.updates.empty() && !exists(files.updates))
    throw Error(files.updates.string() + " does not exist");
  group->load_updates(files.updates.empty() ? default_update_file(files.key) : files.updates);
  return make_hash_chain_signer(group);
}

}  // namespace v2xauth::keyed

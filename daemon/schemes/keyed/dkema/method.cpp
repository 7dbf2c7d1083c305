// This form of DKEMA departs from the paper as follows.
// - Where the paper's equations and its kernel differ, this follows the kernel, which the authors' code runs.
// - A word's mask is mixed first. Otherwise blocks that are 2 KiB apart could be swapped, or added in pairs,
//   under the same tag.
// - The tag is an HMAC of the nonce, the length and the sum. With the mixed sum alone, zeros could be added,
//   an empty message's tag would be guessed once in 256 tries, and a reused nonce would give tags away.
// - The setup is an HMAC of a 16-byte nonce, which gives one table and 64 key words. The setup and the tag
//   must not share an input.
#include "schemes/keyed/dkema/key.hpp"

namespace v2xauth::keyed {

namespace {

class DkemaMethod final : public Method {
 public:
  std::optional<Refusal> prepare(const Key& key, const CompactPacket& content,
                                 scheme::Packet& packet) override {
    crypto::DkemaJob job{.key = static_cast<const DkemaVerifyingKey&>(key).key, .data = content.message};
    std::ranges::copy(content.nonce, job.nonce.begin());
    std::ranges::copy(content.proof, job.tag.begin());
    packet.job = std::move(job);
    packet.replay_entry.fingerprint = fingerprint_of(content.message, content.nonce);
    return std::nullopt;
  }
};

}  // namespace

std::unique_ptr<Key> DkemaSecret::verifying_key(KeySetting setting) const {
  return std::make_unique<DkemaVerifyingKey>(*this, std::move(setting));
}

std::unique_ptr<Method> make_dkema_method(KeyRing& /*keys*/) { return std::make_unique<DkemaMethod>(); }

}  // namespace v2xauth::keyed

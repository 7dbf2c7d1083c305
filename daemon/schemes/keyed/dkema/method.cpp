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

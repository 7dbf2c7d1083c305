#include "schemes/keyed/method.hpp"

namespace v2xauth::keyed {
namespace {

class DkemaMethod final : public CompactMethod {
 public:
  explicit DkemaMethod(KeyRing& keys) : keys_(keys) {}

  std::string_view name() const override { return "dkema"; }
  /// Whoever can check a tag can make one.
  scheme::Proof proves() const override { return scheme::Proof::group; }
  KeyRing::Dkema* find_key(ByteView name) override { return keys_.dkema(name); }

  std::optional<Refusal> prepare(const CompactPacket& content, scheme::Packet& packet) override {
    crypto::DkemaJob job{.key = find_key(content.name)->key, .data = content.message};
    std::ranges::copy(content.nonce, job.nonce.begin());
    std::ranges::copy(content.proof, job.tag.begin());
    packet.job = std::move(job);
    packet.replay_entry.fingerprint = fingerprint_of(content.message, content.nonce);
    return std::nullopt;
  }

 private:
  KeyRing& keys_;
};

}  // namespace

std::unique_ptr<CompactMethod> make_dkema_method(KeyRing& keys) {
  return std::make_unique<DkemaMethod>(keys);
}

}  // namespace v2xauth::keyed

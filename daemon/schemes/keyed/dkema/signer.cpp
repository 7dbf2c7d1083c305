#include "schemes/keyed/dkema/key.hpp"

namespace v2xauth::keyed {

namespace {

class DkemaSigner final : public scheme::Signer {
 public:
  explicit DkemaSigner(const DkemaSecret& key) : name_(key.name), key_(key.secret) {}

  std::string_view scheme() const override { return DkemaSecret::scheme; }
  std::string name() const override { return to_hex(name_); }
  void check(const scheme::Message& message) const override { check_compact(message); }

 private:
  void sign_checked(std::span<const scheme::Message> messages, std::vector<Bytes>& packets) override {
    for (const scheme::Message& message : messages) {
      link::Writer packet =
          compact_message(CompactType::dkema, name_, message.psid, compact_time_of(message), message.payload);
      const auto nonce = crypto::random_array<crypto::dkema::Nonce>();
      const Secret32 tag = tag_of(key_, nonce, packet.bytes());
      packets.push_back(packet.raw(nonce).raw(tag).bytes());
    }
  }

  KeyName name_;
  crypto::dkema::Key key_;
};

}  // namespace

std::unique_ptr<scheme::Signer> DkemaSecret::signer(const scheme::SignerFiles& /*files*/,
                                                    const SignerOptions& /*options*/) const {
  return std::make_unique<DkemaSigner>(*this);
}

}  // namespace v2xauth::keyed

#pragma once

#include "crypto/mac/dkema.hpp"
#include "crypto/openssl/random.hpp"
#include "schemes/keyed/key_text.hpp"
#include "schemes/keyed/method.hpp"

namespace v2xauth::keyed {

struct DkemaSecret {
  static constexpr std::string_view scheme = "dkema";
  static constexpr std::string_view kind = "dkema";

  KeyName name{};
  Secret32 secret;

  KeyName key_name() const { return name; }
  static DkemaSecret read(KeyTextReader& in, const KeyName& name) {
    DkemaSecret key{.name = name};
    in.fill("secret", key.secret);
    return key;
  }
  void write(KeyTextWriter& out) const { out.bytes("secret", secret); }
  std::unique_ptr<Key> verifying_key(KeySetting setting) const;
  std::unique_ptr<scheme::Signer> signer(const scheme::SignerFiles& files,
                                         const SignerOptions& options) const;
};

inline DkemaSecret new_dkema_key() {
  return {crypto::random_array<KeyName>(), crypto::random_array<Secret32>()};
}

struct DkemaVerifyingKey final : Key {
  DkemaVerifyingKey(const DkemaSecret& file, KeySetting key_setting)
      : Key(DkemaSecret::scheme, big_endian(file.name), std::move(key_setting)),
        key(std::make_shared<crypto::dkema::Key>(file.secret)) {}

  std::shared_ptr<const crypto::dkema::Key> key;
};

std::unique_ptr<Method> make_dkema_method(KeyRing& keys);

}  // namespace v2xauth::keyed

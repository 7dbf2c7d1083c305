#pragma once

#include "crypto/rsa/private_key.hpp"
#include "schemes/keyed/key_text.hpp"
#include "schemes/keyed/method.hpp"
#include "schemes/keyed/rapid/schema.hpp"

namespace v2xauth::keyed {

struct RapidPublic {
  static constexpr std::string_view scheme = "rapid";
  static constexpr std::string_view kind = "rapid-public";
  static constexpr bool is_public = true;
  static constexpr std::string_view for_signing = "signing takes its private half, the .key file";

  KeyName name{};
  crypto::RapidSalt salt{};
  Bytes modulus;
  /// A key without a schema signs free-form payloads.
  std::optional<Schema> schema;

  KeyName key_name() const { return name; }
  static RapidPublic read(KeyTextReader& in, const KeyName& name);
  void write(KeyTextWriter& out) const;
  std::unique_ptr<Key> verifying_key(KeySetting setting) const;
};

struct RapidPrivate {
  static constexpr std::string_view kind = "rapid-private";
  static constexpr std::string_view for_verifying = "verifying takes its public half, the .pub file";

  RapidPublic public_part;
  crypto::rsa::PrivateKey key;

  KeyName key_name() const { return public_part.name; }
  static RapidPrivate read(KeyTextReader& in, const KeyName& name);
  void write(KeyTextWriter& out) const;
  std::unique_ptr<scheme::Signer> signer(const scheme::SignerFiles& files,
                                         const SignerOptions& options) const;
};

RapidPrivate new_rapid_key(size_t bits, std::optional<Schema> schema);
std::unique_ptr<Method> make_rapid_method(KeyRing& keys);

}  // namespace v2xauth::keyed

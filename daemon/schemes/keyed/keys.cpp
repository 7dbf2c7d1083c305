#include "schemes/keyed/keys.hpp"

#include "base/error.hpp"
#include "crypto/openssl/random.hpp"

namespace v2xauth::keyed {

RapidPrivate new_rapid_key(size_t bits, std::optional<Schema> schema) {
  const auto key = crypto::rsa::PrivateKey::generate(bits);
  return {{crypto::random_array<KeyName>(), crypto::random_array<crypto::RapidSalt>(), key.modulus(),
           std::move(schema)},
          key};
}

GroupAuthority new_group(ChainTerms terms, uint32_t depth) {
  if (const char* problem = terms.problem()) throw Error(problem);
  terms.group = static_cast<uint32_t>(big_endian(crypto::random_array<KeyName>()));
  return {{terms, crypto::random_array<Secret32>(), depth}, crypto::random_array<Secret32>(), {}};
}

DkemaSecret new_dkema_key() { return {crypto::random_array<KeyName>(), crypto::random_array<Secret32>()}; }

}  // namespace v2xauth::keyed

#pragma once

#include "crypto/openssl/signing_key.hpp"
#include "schemes/dot2/trust/certificate.hpp"

namespace v2xauth::dot2 {

/// A certificate in canonical form, with its private key.
struct Credential {
  crypto::SigningKey key;
  Bytes certificate;

  HashedId8 id() const { return hashed_id8(certificate, key.curve()); }
};

}  // namespace v2xauth::dot2

#pragma once

#include "crypto/openssl/signing_key.hpp"

namespace v2xauth::app {

/// Returns the key that a PKCS #11 URI (RFC 7512) names, or throws Error if the URI is of no use. The token
/// is first reached when the key is to sign, and again after every failure, so it may come and go.
std::shared_ptr<crypto::TokenKey> open_token_key(const std::string& uri);

}  // namespace v2xauth::app

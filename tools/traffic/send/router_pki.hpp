#pragma once

#include <filesystem>

#include "base/time.hpp"
#include "crypto/openssl/key_pair.hpp"

/// The X.509 test PKI of a SEND router.
namespace v2xauth::traffic {

/// The link's prefix, from the documentation range. The router holds it, and hosts have addresses in it.
constexpr std::string_view link_prefix = "2001:db8:5e4d:1::/64";

/// Writes an anchor, an authority and the router's certificate to trust/, and its key to test-keys/.
void create_router_pki(const std::filesystem::path& directory, WallTime now);
crypto::KeyPair load_router_key(const std::filesystem::path& directory);

}  // namespace v2xauth::traffic

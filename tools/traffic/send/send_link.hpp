#pragma once

#include <filesystem>

#include "base/time.hpp"
#include "crypto/openssl/key_pair.hpp"
#include "tools/traffic/send/send_writer.hpp"

namespace v2xauth::traffic {

/// A link on which hosts solicit each other and a certified router, and get answers. The hosts take turns at
/// RSA-2048 with SHA-1 or SHA-256, and P-256 in the agility or the plain form. The RSA hosts share a few
/// keys, because those are slow to make.
class SendLink {
 public:
  /// Uses the router's key that `generate` has left in the directory.
  SendLink(const std::filesystem::path& directory, size_t hosts);

  /// Does the work that would otherwise hold up the first messages.
  void prepare();
  /// Times must not go back.
  Bytes next(WallTime time, Forgery forgery);

 private:
  struct Message {
    NdSpec spec;
    const SendNode* sender;
  };

  /// Each host is created on first use.
  const SendNode& host(size_t number);
  /// Adds one host's exchange to `waiting_`: a solicitation, and usually an answer.
  void plan_exchange();

  SendNode router_;
  std::vector<crypto::KeyPair> rsa_keys_;
  std::vector<std::unique_ptr<SendNode>> hosts_;
  std::vector<Message> waiting_;
  uint64_t exchanges_ = 0;
  WallTime last_redirect_;
};

/// The X.509 test PKI of a SEND router.
/// The link's prefix, from the documentation range. The router holds it, and hosts have addresses in it.
constexpr std::string_view link_prefix = "2001:db8:5e4d:1::/64";

/// Writes an anchor, an authority and the router's certificate to trust/, and its key to test-keys/.
void create_router_pki(const std::filesystem::path& directory, WallTime now);
crypto::KeyPair load_router_key(const std::filesystem::path& directory);

}  // namespace v2xauth::traffic

#pragma once

#include <filesystem>

#include "tools/traffic/send/send_writer.hpp"

namespace v2xauth::traffic {

/// Hosts that solicit each other and a certified router, which answer. The hosts have RSA-2048 with SHA-1 or
/// SHA-256, or P-256 in the agility or the plain form, in turn. Those with RSA share a few keys, which are
/// slow to make.
class SendLink {
 public:
  /// With the router's key that generate has left in the directory.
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

  /// It is made on first use.
  const SendNode& host(size_t number);
  /// Adds a host's turn to `waiting_`: a solicitation, and mostly an answer.
  void plan_exchange();

  SendNode router_;
  std::vector<crypto::KeyPair> rsa_keys_;
  std::vector<std::unique_ptr<SendNode>> hosts_;
  std::vector<Message> waiting_;
  uint64_t exchanges_ = 0;
  WallTime last_redirect_;
};

}  // namespace v2xauth::traffic

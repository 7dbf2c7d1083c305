#pragma once

#include "scheme/policy.hpp"
#include "scheme/signer.hpp"
#include "schemes/dot2/sending/credential.hpp"
#include "schemes/dot2/sending/peer_requests.hpp"
#include "schemes/dot2/settings.hpp"

namespace v2xauth::dot2 {

struct SignerOptions {
  /// The rules by which the station's own verifier would judge the messages. The site's position stands in
  /// for a sender's that GeoNetworking needs and a message lacks.
  scheme::Policy policy;
  Settings settings;
  /// Set if the station also hears CAMs.
  std::shared_ptr<PeerRequests> peers;
  IssuerFinder find_issuer;
  /// Without this, no key can be in a token. It must not wait for the token.
  std::function<std::shared_ptr<crypto::TokenKey>(const std::string& uri)> open_token;
  std::function<void(const std::string&)> warn;
};

/// Each signer follows its services' profiles in the table of services, and signs nothing that the verifier
/// would refuse for the message's or the certificate's own sake.
std::vector<std::shared_ptr<scheme::Signer>> make_signers(std::vector<Credential> credentials,
                                                          const SignerOptions& options);

/// A credential whose key is in a token, which is not asked yet.
Credential token_credential(const scheme::SignerFiles& files, const SignerOptions& options);

}  // namespace v2xauth::dot2

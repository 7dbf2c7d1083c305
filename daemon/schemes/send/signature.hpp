#pragma once

#include "scheme/scheme.hpp"
#include "schemes/send/cga_parameters.hpp"
#include "schemes/send/ndp.hpp"
#include "schemes/send/settings.hpp"

namespace v2xauth::send {

/// Of the first few Signature options, the first whose algorithm and key hash fit the key, or else the first.
SignatureOption choose_signature(ByteView signatures, const KeyInfo& key);

struct SignatureCheck {
  /// Even so there may be a job, for the record.
  std::optional<Refusal> refusal;
  /// Why the signature is invalid, where that takes no job to tell.
  const char* flaw = nullptr;
  /// Without its padding.
  ByteView signature;
};

/// Gives the packet its job, whose data is then in `job_data`.
SignatureCheck prepare_signature(const SignatureOption& option, const KeyInfo& key, ByteView signed_bytes,
                                 const Settings& settings, scheme::Packet& packet, Bytes& job_data);

}  // namespace v2xauth::send

#pragma once

#include "scheme/scheme.hpp"
#include "schemes/send/cga_parameters.hpp"
#include "schemes/send/ndp.hpp"
#include "schemes/send/settings.hpp"

namespace v2xauth::send {

/// Picks the first Signature option whose algorithm and key hash fit, among the first few, or else the first.
SignatureOption choose_signature(ByteView signatures, const KeyInfo& key);

struct SignatureCheck {
  /// A refused packet may still get a job, so that its record shows the signature's verdict.
  std::optional<Refusal> refusal;
  /// Why the signature is invalid, if that is evident without a job.
  const char* flaw = nullptr;
  /// The signature without its padding.
  ByteView signature;
};

/// Sets the packet's job, whose data is stored in `job_data`.
SignatureCheck prepare_signature(const SignatureOption& option, const KeyInfo& key, ByteView signed_bytes,
                                 const Settings& settings, scheme::Packet& packet, Bytes& job_data);

}  // namespace v2xauth::send

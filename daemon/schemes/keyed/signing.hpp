#pragma once

#include "crypto/signing_device.hpp"
#include "scheme/signer.hpp"
#include "schemes/keyed/envelope.hpp"

namespace v2xauth::keyed {

class KeyRing;

/// Logs a warning. It may be called from any thread.
using Warn = std::function<void(const std::string&)>;

struct SignerOptions {
  /// Null to sign on the CPU only.
  std::shared_ptr<crypto::SigningDevice> device;
  Warn warn = [](const std::string&) {};
  /// A signer in one of this ring's groups follows the key updates that the ring takes.
  KeyRing* ring = nullptr;
};

inline CompactTime compact_time_of(const scheme::Message& message) {
  return to_compact_time(message.time ? *message.time : wall_now());
}

/// Throws an Error that says why the envelope cannot hold the message.
void check_compact(const scheme::Message& message);

}  // namespace v2xauth::keyed

#pragma once

#include <memory>

#include "base/handle.hpp"
#include "crypto/mac/dkema.hpp"
#include "crypto/rsa/rapid_signing.hpp"

namespace v2xauth::crypto {

/// A GPU that the operator has allowed to see secrets. The objects that it makes may outlive it, and may move
/// to another thread. Each call throws Error if the device cannot be used.
class SigningDevice : public Interface {
 public:
  virtual std::unique_ptr<RootTaker> make_root_taker(const rsa::Modulus& modulus,
                                                     const PrimeParts& primes) = 0;
  /// `key` must outlive the result.
  virtual std::unique_ptr<RootMultiplier> make_multiplier(const RapidKey& key) = 0;
  virtual std::unique_ptr<dkema::Absorber> make_absorber() = 0;
};

}  // namespace v2xauth::crypto

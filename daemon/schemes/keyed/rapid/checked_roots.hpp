#pragma once

#include "scheme/signer.hpp"
#include "schemes/keyed/rapid/key.hpp"

namespace v2xauth::keyed {

/// Computes RSA roots and checks each against the public key, since a root that is wrong modulo one prime
/// reveals the private key. If the device fails, the CPU redoes its work and takes over. Not thread-safe.
class CheckedRoots final : public crypto::RootTaker {
 public:
  CheckedRoots(const RapidPrivate& key, const SignerOptions& options);

  size_t best_batch() const override { return (device_ ? device_ : cpu_)->best_batch(); }
  void take_roots(std::span<crypto::rsa::Number> numbers) override;

 private:
  void take_with(crypto::RootTaker& taker, std::span<crypto::rsa::Number> numbers) const;

  crypto::rsa::EquationForm form_;
  Warn warn_;
  std::unique_ptr<crypto::RootTaker> cpu_;
  std::unique_ptr<crypto::RootTaker> device_;
};

}  // namespace v2xauth::keyed

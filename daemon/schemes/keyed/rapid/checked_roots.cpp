#include "schemes/keyed/rapid/checked_roots.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace v2xauth::keyed {

using crypto::rsa::Number;

CheckedRoots::CheckedRoots(const RapidPrivate& key, const SignerOptions& options)
    : form_(crypto::rsa::Modulus(key.public_part.modulus), 1),
      warn_(options.warn),
      cpu_(key.key.make_root_taker()) {
  if (options.device) device_ = options.device->make_root_taker(form_.modulus, key.key.prime_parts());
}

void CheckedRoots::take_roots(std::span<Number> numbers) {
  // A device takes as long for one root as for hundreds.
  constexpr size_t fewest_for_a_device = 64;
  if (device_ && numbers.size() >= std::min(fewest_for_a_device, device_->best_batch())) {
    try {
      take_with(*device_, numbers);
      return;
    } catch (const Error& error) {
      device_.reset();
      warn_(std::string("the CPU makes tokens and tables from now on, since the GPU has failed: ") +
            error.what());
    }
  }
  take_with(*cpu_, numbers);
}

void CheckedRoots::take_with(crypto::RootTaker& taker, std::span<Number> numbers) const {
  SecretVector<Number> roots(numbers.begin(), numbers.end());
  taker.take_roots(roots);
  for (size_t i = 0; i < roots.size(); ++i) {
    if (!crypto::rsa::holds({&form_, roots[i].data(), {numbers[i].data()}},
                            crypto::this_processor().instructions.back()))
      throw Error("a root does not match the public key");
  }
  std::ranges::copy(roots, numbers.begin());
}

}  // namespace v2xauth::keyed

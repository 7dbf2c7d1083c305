#pragma once

#include "base/handle.hpp"
#include "crypto/rsa/rapid_key.hpp"

/// The two stages of signing in Rapid Authentication, which a CPU or a GPU can do. Their time does not depend
/// on a secret. Each object is for one thread at a time, and throws Error if it has failed.
namespace v2xauth::crypto {

/// The offline stage: RSA private-key operations, which take 65537th roots.
class RootTaker : public Interface {
 public:
  virtual size_t best_batch() const = 0;
  /// Raises each number to the private exponent, in place.
  virtual void take_roots(std::span<rsa::Number> numbers) = 0;
};

/// The online stage.
class RootMultiplier : public Interface {
 public:
  /// Sets the roots of the key's table, in the same layout. They must stay valid. Call again if they change.
  virtual void use_table(std::span<const uint64_t> roots) = 0;
  /// Turns each token's root into a signature, by multiplying it by the roots of its message's entries.
  virtual void multiply(std::span<rsa::Number> numbers, std::span<const RapidEntries> entries) = 0;
};

/// One last Montgomery product with this number cancels the factors 1 / R of all products in a signature.
inline rsa::Number signing_correction(const RapidKey& key) {
  return key.modulus().power_of_two(key.modulus().bits() * key.form().factors);
}

std::unique_ptr<RootMultiplier> make_cpu_multiplier(const RapidKey& key);

/// The CRT parameters that a device needs for one of the two primes. R is 2^(half the key's bits).
struct PrimePart {
  rsa::Number prime;
  rsa::Number r_squared;
  rsa::Number r_cubed;
  rsa::Number exponent;
  /// R^2 times the number that is 1 modulo this prime and 0 modulo the other, modulo their product.
  rsa::Number weight;
};
using PrimeParts = Secret<std::array<PrimePart, 2>>;

}  // namespace v2xauth::crypto

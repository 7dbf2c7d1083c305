#pragma once

#include "crypto/rsa/rapid_key.hpp"

/// The two stages of signing in Rapid Authentication, which a CPU or a GPU can do. Their time does not depend
/// on a secret. Each object is for one thread at a time, and throws Error if it has failed.
namespace v2xauth::crypto {

/// The offline stage.
class RootTaker {
 public:
  RootTaker() = default;
  RootTaker(const RootTaker&) = delete;
  RootTaker& operator=(const RootTaker&) = delete;
  virtual ~RootTaker() = default;

  virtual size_t best_batch() const = 0;
  /// Raises each to the private exponent.
  virtual void take_roots(std::span<rsa::Number> numbers) = 0;
};

/// The online stage.
class RootMultiplier {
 public:
  RootMultiplier() = default;
  RootMultiplier(const RootMultiplier&) = delete;
  RootMultiplier& operator=(const RootMultiplier&) = delete;
  virtual ~RootMultiplier() = default;

  /// The roots of the key's table, laid out like it. They must stay, and this is called again when they
  /// change.
  virtual void use_table(std::span<const uint64_t> roots) = 0;
  /// Multiplies each token's root by those of its message's entries, which makes it the signature.
  virtual void multiply(std::span<rsa::Number> numbers, std::span<const RapidEntries> entries) = 0;
};

/// One last Montgomery product with this makes up for all of a signature's.
inline rsa::Number signing_correction(const RapidKey& key) {
  return key.modulus().power_of_two(key.modulus().bits() * key.form().factors);
}

std::unique_ptr<RootMultiplier> make_cpu_multiplier(const RapidKey& key);

/// What a device needs to take roots modulo one of the two primes. R is 2 to the power of half the key's
/// bits.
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

#pragma once

#include "crypto/rsa/rapid_signing.hpp"

namespace v2xauth::gpu {

/// An RSA key for testing devices, whose primes are in the source. Its arithmetic is neither fast nor
/// constant-time, and needs no library.
class SampleKey {
 public:
  /// `bits` must be one of rsa::key_bits.
  explicit SampleKey(size_t bits);

  const Bytes& modulus_bytes() const { return modulus_bytes_; }
  const crypto::rsa::Modulus& modulus() const { return modulus_; }
  const crypto::PrimeParts& primes() const { return primes_; }

  crypto::rsa::Number product(const crypto::rsa::Number& a, const uint64_t* b) const;
  crypto::rsa::Number root_of(const crypto::rsa::Number& number) const;

 private:
  /// a * b / R.
  crypto::rsa::Number montgomery(crypto::rsa::Number a, const uint64_t* b) const;
  /// base^exponent, in Montgomery form.
  crypto::rsa::Number power_of(const crypto::rsa::Number& base, const crypto::rsa::Number& exponent) const;

  crypto::PrimeParts primes_;
  Bytes modulus_bytes_;
  crypto::rsa::Modulus modulus_;
  crypto::rsa::Number r_squared_;
};

}  // namespace v2xauth::gpu

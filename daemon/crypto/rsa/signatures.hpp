#pragma once

#include "crypto/job.hpp"
#include "crypto/processor.hpp"
#include "crypto/rsa/equation.hpp"
#include "crypto/rsa/signature_job.hpp"

/// The CPU back end's RSA verification. It takes variable time, and sees no secret.
namespace v2xauth::crypto::rsa {

/// Verifies up to lane_count jobs of one width and exponent. Bit i of the result is set if job i is valid.
unsigned which_are_valid(std::span<const RsaJob* const> jobs, Instructions instructions);

/// The signature must be below the modulus.
struct Power {
  Operands operands;
  /// The signature in Montgomery form, for the R of the implementation that will use it.
  Limbs base;
};

#if defined(__x86_64__)
unsigned which_match_on_ifma(std::span<const Power> powers, size_t width, uint32_t exponent);
#endif

}  // namespace v2xauth::crypto::rsa

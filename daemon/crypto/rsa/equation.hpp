#pragma once

#include "crypto/rsa/modulus.hpp"

namespace v2xauth::crypto::rsa {

constexpr size_t most_factors = 33;
constexpr size_t lane_count = 8;
constexpr size_t lane_limb_bits = 52;

/// The number of 52-bit limbs, with two spare bits so that Montgomery products need no final subtraction.
constexpr size_t lane_limbs(size_t bits) { return (bits + 2 + lane_limb_bits - 1) / lane_limb_bits; }

/// The constants that equations with one modulus and one number of factors share.
///
/// No number is converted to Montgomery form, so one table of factors serves every implementation. Each
/// product then gains a factor 1 / R, and one product with the correction gives both sides equally many.
struct EquationForm {
  EquationForm(const Modulus& of_key, size_t factor_count)
      : modulus(of_key),
        factors(factor_count),
        correction(correction_for(modulus.bits())),
        lane_correction(correction_for(lane_limb_bits * lane_limbs(modulus.bits()))) {}

  Modulus modulus;
  size_t factors;
  Number correction;
  Number lane_correction;

 private:
  Number correction_for(size_t radix_bits) const {
    return modulus.power_of_two(radix_bits * (public_exponent + 1 - factors));
  }
};

/// The claim that base^65537 is the product of the factors. All numbers are below the modulus.
struct Equation {
  const EquationForm* form;
  const uint64_t* base;
  std::array<const uint64_t*, most_factors> factors;
};

/// Checks the equation in constant time.
bool holds(const Equation& equation, Instructions instructions);

/// Checks up to lane_count equations of one size and factor count, with no secret. Bit i is for equation i.
unsigned which_hold(std::span<const Equation> equations, Instructions instructions);

#if defined(__x86_64__)
unsigned which_hold_on_ifma(std::span<const Equation> equations);
#endif

}  // namespace v2xauth::crypto::rsa

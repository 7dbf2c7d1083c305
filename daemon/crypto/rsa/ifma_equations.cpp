#if defined(__x86_64__)

#include <immintrin.h>

#include <bit>

#include "crypto/ec/lanes/target.hpp"
#include "crypto/rsa/rows.hpp"
#include "crypto/rsa/signatures.hpp"

V2XAUTH_BEGIN_TARGET("avx512f,avx512ifma")

#include "crypto/rsa/ifma_moduli.hpp"

namespace v2xauth::crypto::rsa {
namespace {

template <size_t Bits>
unsigned which_hold_at(std::span<const Equation> equations) {
  const ModulusLanes<Bits, Equation> moduli(
      equations, [](const Equation& equation) { return equation.form->modulus.value().data(); });
  typename ModulusLanes<Bits, Equation>::Lanes factor, power, product;
  moduli.load(factor, [](const Equation& equation) { return equation.base; });
  power = factor;
  for (size_t i = 0; i < squarings; ++i) moduli.multiply(power, power);
  moduli.multiply(power, factor);
  moduli.load(factor, [](const Equation& equation) { return equation.form->lane_correction.data(); });
  moduli.multiply(power, factor);

  moduli.load(product, [](const Equation& equation) { return equation.factors[0]; });
  for (size_t i = 1; i < equations[0].form->factors; ++i) {
    moduli.load(factor, [i](const Equation& equation) { return equation.factors[i]; });
    moduli.multiply(product, factor);
  }
  return moduli.which_are_congruent(power, product);
}

template <size_t Bits>
unsigned which_match_at(std::span<const Power> powers, uint32_t exponent) {
  const ModulusLanes<Bits, Power> moduli(powers,
                                         [](const Power& power) { return power.operands.modulus.data(); });
  typename ModulusLanes<Bits, Power>::Lanes factor, result;
  moduli.load(factor, [](const Power& power) { return power.base.data(); });
  result = factor;
  for (auto bit = static_cast<int>(std::bit_width(exponent)) - 1; bit-- > 0;) {
    moduli.multiply(result, result);
    if (bit == 0) moduli.load(factor, [](const Power& power) { return power.operands.signature.data(); });
    if ((exponent >> bit & 1) != 0) moduli.multiply(result, factor);
  }
  moduli.load(factor, [](const Power& power) { return power.operands.expected.data(); });
  return moduli.which_are_congruent(result, factor);
}

}  // namespace

unsigned which_hold_on_ifma(std::span<const Equation> equations) {
  if (equations[0].form->modulus.bits() == key_bits[0]) return which_hold_at<key_bits[0]>(equations);
  return which_hold_at<key_bits[1]>(equations);
}

unsigned which_match_on_ifma(std::span<const Power> powers, size_t width, uint32_t exponent) {
  switch (width) {
    case widths[0]: return which_match_at<widths[0]>(powers, exponent);
    case widths[1]: return which_match_at<widths[1]>(powers, exponent);
    case widths[2]: return which_match_at<widths[2]>(powers, exponent);
    default: return which_match_at<widths[3]>(powers, exponent);
  }
}

}  // namespace v2xauth::crypto::rsa

V2XAUTH_END_TARGET

#endif

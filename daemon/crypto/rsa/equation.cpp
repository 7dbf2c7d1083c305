#include "crypto/rsa/equation.hpp"

#include "base/memory/secret.hpp"

namespace v2xauth::crypto::rsa {

bool holds(const Equation& equation, Instructions instructions) {
  const EquationForm& form = *equation.form;
  const auto multiply = [&](Number& product, const uint64_t* factor) {
    form.modulus.multiply(product.data(), product.data(), factor, instructions);
  };
  Secret<Number> power;
  std::copy_n(equation.base, form.modulus.limbs(), power.begin());
  for (size_t i = 0; i < squarings; ++i) multiply(power, power.data());
  multiply(power, equation.base);
  multiply(power, form.correction.data());

  Number product{};
  std::copy_n(equation.factors[0], form.modulus.limbs(), product.begin());
  for (size_t i = 1; i < form.factors; ++i) multiply(product, equation.factors[i]);
  return same_in_constant_time(reinterpret_cast<const uint8_t*>(power.data()),
                               reinterpret_cast<const uint8_t*>(product.data()), form.modulus.bytes());
}

unsigned which_hold(std::span<const Equation> equations, Instructions instructions) {
#if defined(__x86_64__)
  if (instructions == Instructions::ifma && equations.size() > 1) return which_hold_on_ifma(equations);
#endif
  unsigned holding = 0;
  for (size_t i = 0; i < equations.size(); ++i) holding |= (holds(equations[i], instructions) ? 1U : 0U) << i;
  return holding;
}

}  // namespace v2xauth::crypto::rsa

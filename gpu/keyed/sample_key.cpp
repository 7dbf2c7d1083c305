#include "gpu/keyed/sample_key.hpp"

#include <algorithm>

namespace v2xauth::gpu {
namespace {

using Integer = crypto::rsa::Number;
using crypto::rsa::public_exponent;
using Wide = unsigned __int128;

// NOLINTBEGIN(bugprone-suspicious-missing-comma)
constexpr std::array<std::string_view, 4> primes_in_hex = {
    "f38257af423c66056cf5a3e267a9f271c009a4ff1ef32794f37019f1cc69fae611ff2198775217f2fe7a60285050950c"
    "82cc720a0480d55d00d03b9f2eb43f144fd8ecc11cd90dc7ced3bafe0f3c238e3871871df531ccc011650f748ab4a945"
    "e22b546733157df6bb7f4c63e985f1fce710280c57573467d6c2b3bfa5a23661",
    "ec15d6b08918d99c810a2f9a267b8aecd6ec10eaa2029e8a5ef7546c9e0a1e76cac26f7d7da6f4fd1a7ed817d759024e"
    "04b9330841eed3bf0172de0748e959e80fff7f4e7d76f8ab0eece2ccb5220e4b69d74889eb90287a5ccdf5d4a2b36929"
    "0ae5fdd407ca8e1fbbd8f0140b96eb619134370810a8daab12032647c786e6fb",
    "ea3c4c4a7344fbb5b42e116141444f58056493a76da1236b844bcd099786dbee26224b5d368f1b0d97a59ca1cd306f1e"
    "e8ebc44505804896141e8c66479af9504362881bd3b88e074de9213cb34b71faebb5af29ce396b302199490833cd8d2c"
    "1c68f75340db4bacee3cd60c6c169afd1827ca7a5d74b7bef908e4c22be8a8baf72ee99c1bf0377c935ddadd8d0dc491"
    "f83b3db379b2a6ef11eb7f3294a59d7a5aa65a36042d4d8b7ad0677510ed11e1e48af191cad8e8e8d8e2f923fcd5a33d",
    "c8b2ab6552db0ef6fc85d730a10f9b05a8c7f0ac127b7aff735d44e3ec06d4ca709768c667f01373e505898c4230c7b4"
    "66082628a7746e338fb37d6a0fc350a5f53b36a10ebacef9b98a07935f8932d776300c3127a99223fa559035f4ea3bef"
    "1beab19dd91bc37f466a054e155207fcd3c6765b058c38b89693f8a7895e8c731d863bcfafb7716028220fe19ad4dfde"
    "cf7e187b0d1f44119adaa42bc70c75dcdc01bea2c41ff573c3f6198075b05668b327f737527337b12f80fcd34ed61b09"};
// NOLINTEND(bugprone-suspicious-missing-comma)

crypto::PrimeParts only_primes(size_t bits) {
  crypto::PrimeParts parts;
  const size_t first = bits == crypto::rsa::key_bits[0] ? 0 : 2;
  for (size_t i = 0; i < parts.size(); ++i)
    parts[i].prime = crypto::rsa::from_big_endian(from_hex(primes_in_hex.at(first + i)).value());
  return parts;
}

/// sum += a * factor * 2^(64 * shift). If `shift` is zero, the result says whether the sum overflowed.
bool add_multiple(Integer& sum, const Integer& a, uint64_t factor, size_t shift = 0) {
  Wide carry = 0;
  for (size_t i = shift; i < sum.size(); ++i) {
    carry += Wide{a[i - shift]} * factor + sum[i];
    sum[i] = static_cast<uint64_t>(carry);
    carry >>= 64;
  }
  return carry != 0;
}

Bytes modulus_of(const crypto::PrimeParts& parts, size_t bits) {
  Integer product{};
  for (size_t i = 0; i < product.size(); ++i) add_multiple(product, parts[0].prime, parts[1].prime[i], i);
  Bytes bytes(bits / 8);
  crypto::rsa::to_big_endian(product, bytes);
  return bytes;
}

Integer add_modulo(Integer a, const Integer& b, const Integer& modulus) {
  const bool overflows = add_multiple(a, b, 1);
  Integer reduced;
  std::ranges::transform(modulus, reduced.begin(), [](uint64_t limb) { return ~limb; });
  ++reduced[0];  // The modulus is odd, so this negates it without a carry.
  return add_multiple(reduced, a, 1) || overflows ? reduced : a;
}

Integer doubled(Integer a, size_t times, const Integer& modulus) {
  while (times-- > 0) a = add_modulo(a, a, modulus);
  return a;
}

/// Returns the remainder.
uint64_t divide_by_exponent(Integer& a) {
  Wide rest = 0;
  for (size_t i = a.size(); i-- > 0;) {
    rest = rest << 64 | a[i];
    a[i] = static_cast<uint64_t>(rest / public_exponent);
    rest %= public_exponent;
  }
  return static_cast<uint64_t>(rest);
}

/// (1 + k * order) / e, for the k that makes it whole.
Integer inverse_of_exponent(const Integer& order) {
  Integer quotient = order;
  const uint64_t rest = divide_by_exponent(quotient);
  uint64_t k = 1;
  while ((1 + k * rest) % public_exponent != 0) ++k;
  Integer inverse = {1};
  add_multiple(inverse, order, k);
  divide_by_exponent(inverse);
  return inverse;
}

}  // namespace

SampleKey::SampleKey(size_t bits)
    : primes_(only_primes(bits)),
      modulus_bytes_(modulus_of(primes_, bits)),
      modulus_(modulus_bytes_),
      r_squared_(modulus_.power_of_two(2 * bits)) {
  for (size_t i = 0; i < primes_.size(); ++i) {
    crypto::PrimePart& part = primes_[i];
    Integer order = part.prime;
    --order[0];
    part.r_squared = doubled({1}, bits, part.prime);
    part.r_cubed = doubled(part.r_squared, bits / 2, part.prime);
    part.exponent = inverse_of_exponent(order);
    part.weight = power_of(primes_[1 - i].prime, order);
  }
}

Integer SampleKey::montgomery(Integer a, const uint64_t* b) const {
  modulus_.multiply(a.data(), a.data(), b, crypto::this_processor().instructions.back());
  return a;
}

Integer SampleKey::product(const Integer& a, const uint64_t* b) const {
  return montgomery(montgomery(a, b), r_squared_.data());
}

Integer SampleKey::power_of(const Integer& base, const Integer& exponent) const {
  const Integer factor = montgomery(base, r_squared_.data());
  Integer power = montgomery({1}, r_squared_.data());
  for (size_t bit = modulus_.bits() / 2; bit-- > 0;) {
    power = montgomery(power, power.data());
    if ((exponent[bit / 64] >> bit % 64 & 1) != 0) power = montgomery(power, factor.data());
  }
  return power;
}

Integer SampleKey::root_of(const Integer& number) const {
  Integer sum{};
  for (const crypto::PrimePart& part : primes_)
    sum = add_modulo(sum, montgomery(power_of(number, part.exponent), part.weight.data()), modulus_.value());
  return montgomery(sum, Integer{1}.data());
}

}  // namespace v2xauth::gpu

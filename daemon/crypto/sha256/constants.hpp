#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

/// The constants of SHA-256, worked out from their definitions in FIPS 180-4.
namespace v2xauth::crypto::sha {

/// The first 32 bits of the fractional part of a root that is below 8.
constexpr uint32_t fraction_of_root(uint32_t number, unsigned degree) {
  uint64_t root = 0;
  for (uint64_t bit = uint64_t{4} << 32; bit != 0; bit >>= 1) {
    __uint128_t power = 1;
    for (unsigned i = 0; i < degree; ++i) power *= root | bit;
    if (power <= __uint128_t{number} << 32 * degree) root |= bit;
  }
  return static_cast<uint32_t>(root);
}

template <size_t Count>
constexpr std::array<uint32_t, Count> fractions_of_roots_of_primes(unsigned degree) {
  std::array<uint32_t, Count> fractions{};
  for (uint32_t number = 2, found = 0; found < Count; ++number) {
    uint32_t divisor = 2;
    while (number % divisor != 0) ++divisor;
    if (divisor == number) fractions[found++] = fraction_of_root(number, degree);
  }
  return fractions;
}

alignas(16) inline constexpr auto initial_hash = fractions_of_roots_of_primes<8>(2);
alignas(16) inline constexpr auto round_constants = fractions_of_roots_of_primes<64>(3);

/// The schedule of the block that pads a message of 512 bits, plus the round constants.
alignas(16) inline constexpr auto inputs_after_one_block = [] {
  std::array<uint32_t, 64> w = {0x80000000};
  w[15] = 512;
  for (size_t t = 16; t < w.size(); ++t) {
    const uint32_t sigma0 = std::rotr(w[t - 15], 7) ^ std::rotr(w[t - 15], 18) ^ w[t - 15] >> 3;
    const uint32_t sigma1 = std::rotr(w[t - 2], 17) ^ std::rotr(w[t - 2], 19) ^ w[t - 2] >> 10;
    w[t] = sigma1 + w[t - 7] + sigma0 + w[t - 16];
  }
  for (size_t t = 0; t < w.size(); ++t) w[t] += round_constants[t];
  return w;
}();

}  // namespace v2xauth::crypto::sha

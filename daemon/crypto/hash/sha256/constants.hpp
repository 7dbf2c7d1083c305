#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "crypto/hash/sha2.hpp"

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

alignas(16) inline constexpr auto initial_hash = sha2::of_first_primes<8>([](uint32_t prime) {
  return fraction_of_root(prime, 2);
});
alignas(16) inline constexpr auto round_constants = sha2::of_first_primes<64>([](uint32_t prime) {
  return fraction_of_root(prime, 3);
});

/// The message schedule of the block that pads a 512-bit message, plus the round constants.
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

using Words = uint32_t __attribute__((vector_size(16)));

/// The eight working variables. Each instruction set has its own order for them.
struct State {
  Words first;
  Words second;
};

}  // namespace v2xauth::crypto::sha

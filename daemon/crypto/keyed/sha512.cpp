#include "crypto/keyed/sha512.hpp"

#include <endian.h>

#include <algorithm>
#include <bit>

namespace v2xauth::crypto::sha512 {
namespace {

/// The first 64 bits of the fractional part of a root that is below 8, as FIPS 180-4 defines the constants.
uint64_t fraction_of_root(uint64_t number, size_t degree) {
  __uint128_t root = 0;
  for (__uint128_t bit = __uint128_t{4} << 64; bit != 0; bit >>= 1) {
    std::array<uint64_t, 4> power = {1};
    const std::array factor = {static_cast<uint64_t>(root | bit), static_cast<uint64_t>((root | bit) >> 64)};
    for (size_t round = 0; round < degree; ++round) {
      std::array<uint64_t, 4> product{};
      for (size_t j = 0; j < factor.size(); ++j) {
        __uint128_t sum = 0;
        for (size_t i = j; i < product.size(); ++i) {
          sum = (sum >> 64) + product[i] + __uint128_t{power[i - j]} * factor[j];
          product[i] = static_cast<uint64_t>(sum);
        }
      }
      power = product;
    }
    if (power.at(degree) < number) root |= bit;
  }
  return static_cast<uint64_t>(root);
}

template <size_t Count>
std::array<uint64_t, Count> fractions_of_roots_of_primes(size_t degree) {
  std::array<uint64_t, Count> fractions{};
  for (uint64_t number = 2, found = 0; found < Count; ++number) {
    uint64_t divisor = 2;
    while (number % divisor != 0) ++divisor;
    if (divisor == number) fractions[found++] = fraction_of_root(number, degree);
  }
  return fractions;
}

}  // namespace

const Midstate& initial_hash() {
  static const Midstate words = fractions_of_roots_of_primes<8>(2);
  return words;
}

const std::array<uint64_t, 80>& round_constants() {
  static const auto words = fractions_of_roots_of_primes<80>(3);
  return words;
}

void compress(Midstate& state, const Block& block) {
  using std::rotr;
  const std::array<uint64_t, 80>& constants = round_constants();
  Secret<std::array<uint64_t, 16>> w;
  std::memcpy(w.data(), block.data(), block.size());
  auto [a, b, c, d, e, f, g, h] = state;
#pragma GCC unroll 80
  for (size_t t = 0; t < constants.size(); ++t) {
    const uint64_t x = w[(t + 1) % 16];
    const uint64_t y = w[(t + 14) % 16];
    uint64_t& word = w[t % 16];
    word = t < 16 ? be64toh(word)
                  : word + (rotr(x, 1) ^ rotr(x, 8) ^ x >> 7) + w[(t + 9) % 16] +
                        (rotr(y, 19) ^ rotr(y, 61) ^ y >> 6);
    const uint64_t first =
        h + (rotr(e, 14) ^ rotr(e, 18) ^ rotr(e, 41)) + (g ^ (e & (f ^ g))) + constants[t] + word;
    const uint64_t second = (rotr(a, 28) ^ rotr(a, 34) ^ rotr(a, 39)) + ((a & b) | (c & (a | b)));
    h = g, g = f, f = e, e = d + first, d = c, c = b, b = a, a = first + second;
  }
  const Midstate added = {a, b, c, d, e, f, g, h};
  for (size_t i = 0; i < state.size(); ++i) state[i] += added[i];
}

Secret<Block> second_block(ByteView rest) {
  Secret<Block> block;
  *std::copy(rest.begin(), rest.end(), block.begin()) = 0x80;
  const uint64_t bit_count = htobe64(8 * (block.size() + rest.size()));
  std::memcpy(&block[block.size() - sizeof bit_count], &bit_count, sizeof bit_count);
  return block;
}

Secret<Digest> digest_after(const Midstate& first_block, ByteView rest) {
  Secret<Midstate> state = first_block;
  compress(state, second_block(rest));
  for (uint64_t& word : state) word = htobe64(word);
  Secret<Digest> digest;
  std::memcpy(digest.data(), state.data(), digest.size());
  return digest;
}

}  // namespace v2xauth::crypto::sha512

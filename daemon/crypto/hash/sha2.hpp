#pragma once

#include <endian.h>

#include <bit>

#include "base/memory/secret.hpp"

/// What SHA-256 and SHA-512 share in FIPS 180-4, in plain C++.
namespace v2xauth::crypto::sha2 {

/// Applies `function` to each of the first primes, which is how the constants of both hashes are defined.
template <size_t Count, class Function>
constexpr auto of_first_primes(const Function& function) {
  std::array<decltype(function(2U)), Count> values{};
  for (uint32_t number = 2, found = 0; found < Count; ++number) {
    uint32_t divisor = 2;
    while (number % divisor != 0) ++divisor;
    if (divisor == number) values[found++] = function(number);
  }
  return values;
}

/// The rotation counts of the four sigma functions. The last count of each small sigma is a shift instead.
struct Sigmas {
  std::array<int, 3> big_0, big_1, small_0, small_1;
};
inline constexpr Sigmas sha256_sigmas = {{2, 13, 22}, {6, 11, 25}, {7, 18, 3}, {17, 19, 10}};
inline constexpr Sigmas sha512_sigmas = {{28, 34, 39}, {14, 18, 41}, {1, 8, 7}, {19, 61, 6}};

inline uint32_t from_big_endian(uint32_t word) { return be32toh(word); }
inline uint64_t from_big_endian(uint64_t word) { return be64toh(word); }

template <const Sigmas& Of, class Word, size_t Rounds>
void compress(std::array<Word, 8>& state, const std::array<Word, Rounds>& constants, const uint8_t* blocks,
              size_t count) {
  using std::rotr;
  const auto big = [](Word x, std::array<int, 3> by) {
    return rotr(x, by[0]) ^ rotr(x, by[1]) ^ rotr(x, by[2]);
  };
  const auto small = [](Word x, std::array<int, 3> by) {
    return rotr(x, by[0]) ^ rotr(x, by[1]) ^ x >> by[2];
  };
  Secret<std::array<Word, 16>> w;
  for (; count > 0; --count, blocks += sizeof w) {
    std::memcpy(w.data(), blocks, sizeof w);
    auto [a, b, c, d, e, f, g, h] = state;
#pragma GCC unroll 80
    for (size_t t = 0; t < Rounds; ++t) {
      Word& word = w[t % 16];
      word = t < 16 ? from_big_endian(word)
                    : word + small(w[(t + 1) % 16], Of.small_0) + w[(t + 9) % 16] +
                          small(w[(t + 14) % 16], Of.small_1);
      const Word first = h + big(e, Of.big_1) + (g ^ (e & (f ^ g))) + constants[t] + word;
      const Word second = big(a, Of.big_0) + ((a & b) | (c & (a | b)));
      h = g, g = f, f = e, e = d + first, d = c, c = b, b = a, a = first + second;
    }
    const std::array added = {a, b, c, d, e, f, g, h};
    for (size_t i = 0; i < state.size(); ++i) state[i] += added[i];
  }
}

}  // namespace v2xauth::crypto::sha2

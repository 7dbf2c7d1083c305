#include "crypto/hash/sha512.hpp"

#include <endian.h>

#include <algorithm>

#include "crypto/hash/sha2.hpp"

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

}  // namespace

const Midstate& initial_hash() {
  static const Midstate words =
      sha2::of_first_primes<8>([](uint32_t prime) { return fraction_of_root(prime, 2); });
  return words;
}

const std::array<uint64_t, 80>& round_constants() {
  static const auto words =
      sha2::of_first_primes<80>([](uint32_t prime) { return fraction_of_root(prime, 3); });
  return words;
}

void compress(Midstate& state, const Block& block) {
  sha2::compress<sha2::sha512_sigmas>(state, round_constants(), block.data(), 1);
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

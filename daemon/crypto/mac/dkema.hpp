#pragma once

#include <bit>

#include "base/handle.hpp"
#include "crypto/hash/sha512.hpp"
#include "crypto/mac/hmac.hpp"
#include "crypto/processor.hpp"

/// The MAC of Noura, Couturier, Salman and Mazouzi, in the fixed form of docs/reference/envelope.md. It looks
/// up secret tables by secret index, so unlike the other schemes it is not constant-time.
namespace v2xauth::crypto::dkema {

using Nonce = std::array<uint8_t, 16>;
/// The inner hash. The sums of the parts of a message combine by XOR.
using Sum = std::array<uint64_t, 4>;
constexpr size_t block_bytes = sizeof(Sum);

struct Key {
  explicit Key(const Bytes32& secret);

  HmacKey sha256;
  Secret<sha512::Midstate> sha512_inner;
  Secret<sha512::Midstate> sha512_outer;
};

/// The secret tables that are derived from a key and a nonce.
struct Tables {
  std::array<uint8_t, 256> substitution;
  std::array<uint64_t, 64> key_words;
};

/// The messages of the two HMACs. The sum comes last in the second.
std::array<uint8_t, 17> setup_message(const Nonce& nonce);
Secret<std::array<uint8_t, 57>> final_message(const Nonce& nonce, uint64_t length, const Sum& sum);

/// Derives the tables from the first HMAC, with only the key words that a message of `length` bytes needs.
Secret<Tables> tables_from(const sha512::Digest& derived_key, uint64_t length);
Secret<Tables> tables_for(const Key& key, const Nonce& nonce, uint64_t length = UINT64_MAX);

constexpr std::array<uint64_t, 3> mix_constants = {0x9e3779b97f4a7c15, 0xbf58476d1ce4e5b9,
                                                   0x94d049bb133111eb};

constexpr uint64_t mix(uint64_t z) {
  z += mix_constants[0];
  z = (z ^ z >> 30) * mix_constants[1];
  z = (z ^ z >> 27) * mix_constants[2];
  return z ^ z >> 31;
}

inline uint64_t substitute_and_mix(const Tables& tables, uint64_t word) {
  uint64_t substituted = 0;
#pragma GCC unroll 8
  for (unsigned shift = 0; shift < 64; shift += 8)
    substituted |= uint64_t{tables.substitution[word >> shift & 0xff]} << shift;
  return mix(substituted);
}

/// The paper's inner function, on one block whose first word has number `index`. The paper masks word i with
/// key_word ^ i; here the mask is `mask(key_word ^ i)`.
template <class Mask>
void absorb_block(const Tables& tables, const uint8_t* block, uint64_t index, const Mask& mask, Sum& sum) {
  Sum y;
  std::memcpy(y.data(), block, block_bytes);
#pragma GCC unroll 4
  for (uint64_t& word : y) {
    const uint64_t masked = le64toh(word) ^ mask(tables.key_words[index % 64] ^ index);
    word = substitute_and_mix(tables, std::rotl(masked, tables.substitution[index % 256] % 64));
    ++index;
  }
  const uint64_t shared = substitute_and_mix(tables, y[0] ^ y[1] ^ y[2] ^ y[3]);
#pragma GCC unroll 4
  for (size_t j = 0; j < sum.size(); ++j) sum[j] ^= y[j] ^ shared;
}

/// Adds the part of a message that starts at `offset`. Only the last part may end inside a block.
void absorb(const Tables& tables, uint64_t offset, ByteView part, Sum& sum,
            Instructions instructions = this_processor().instructions.back());

/// The vector code takes whole strides of this many bytes. `index` is the number of the first word.
constexpr size_t stride_bytes = 8 * block_bytes;
void absorb_with_avx2(const Tables& tables, uint64_t index, ByteView strides, Sum& sum);
void absorb_with_vbmi(const Tables& tables, uint64_t index, ByteView strides, Sum& sum);

Secret32 tag_of(const Key& key, const Nonce& nonce, ByteView message,
                Instructions instructions = this_processor().instructions.back());

/// Runs absorb() on a large message, perhaps on a device. add() throws Error on failure.
class Absorber : public Interface {
 public:
  virtual void add(const Tables& tables, uint64_t offset, ByteView part, Sum& sum) {
    absorb(tables, offset, part, sum);
  }
};

}  // namespace v2xauth::crypto::dkema

// The data that the host shares with the kernels of Rapid Authentication, HMAC, DKEMA, RSA and CGAs.
#ifndef V2XAUTH_KERNELS_KEYED_LAYOUT_H
#define V2XAUTH_KERNELS_KEYED_LAYOUT_H

#ifndef __OPENCL_VERSION__
#include "gpu/kernels/layout.h"
#endif

// Each kernel defines `size`. A launch has `count` jobs. Word w of job i is jobs[w * count + i], and digit d
// (a Number) of its operand is data[d * count + i], so that a warp's reads are coalesced.
#define KEYED_PARAMETERS                                                                                   \
  GLOBAL u32 *jobs, GLOBAL Number *keys, GLOBAL u32 *answers, GLOBAL Number *data, GLOBAL Number *scratch, \
      u32 size, u32 count

// The start of `keys`. The high halves of SHA-512's constants are SHA-256's.
typedef struct {
  u64 of_round[80];
  u64 initial[8];
} HashConstants;

// The word offsets within each kind of job. Hash inputs are big-endian, with a 64-bit word's high half first.
enum {
  JOB_TAG = 0,

  // The offset in `keys` of the modulus, which the correction and the table follow.
  RAPID_KEY = 1,
  RAPID_POSITIONS = 2,
  RAPID_ENTRIES = 3,
  // The SHA-256 block that gives each digit of the token's hash, once the digit's counter is added.
  RAPID_TOKEN_BLOCK = RAPID_ENTRIES + 32,
  RAPID_WORDS = RAPID_TOKEN_BLOCK + 16,

  // Where the message starts, in digits of `data`, and how many blocks it fills: of SHA-256 with the padding,
  // or of DKEMA.
  MAC_START = 1,
  MAC_BLOCKS = 2,
  MAC_INNER_STATE = 3,
  MAC_OUTER_STATE = MAC_INNER_STATE + 8,
  MAC_EXPECTED = MAC_OUTER_STATE + 8,
  MAC_EXPECTED_BYTES = MAC_EXPECTED + 8,
  HMAC_WORDS = MAC_EXPECTED_BYTES + 1,

  DKEMA_INNER_STATE = HMAC_WORDS,
  DKEMA_OUTER_STATE = DKEMA_INNER_STATE + 16,
  // The first words of the padded setup message. The rest is constant.
  DKEMA_SETUP = DKEMA_OUTER_STATE + 16,
  // The first block of the padded final message, with zeros for the sum.
  DKEMA_FINAL_BLOCK = DKEMA_SETUP + 6,
  DKEMA_WORDS = DKEMA_FINAL_BLOCK + 16,

  RSA_MODULUS_BITS = 1,
  RSA_EXPONENT = 2,
  RSA_EXPONENT_BITS = 3,
  RSA_WORDS = 4,

  // A search has these in `data`: the digest's bits that must be zero, the tries of each work item and of
  // all together, and the padded message.
  SEARCH_MASK = 0,
  SEARCH_RUN = 1,
  SEARCH_TRIES = 2,
  SEARCH_MESSAGE = 3,

  // A part of one large message is the only job of its launch.
  PART_BLOCKS = 1,
  PART_FIRST_BLOCK = 2,
  PART_TABLES = 4,
  // The substitution table S, with a word for each entry, and then the key words W.
  DKEMA_TABLE_WORDS = 256 + 128,
  PART_WORDS = PART_TABLES + DKEMA_TABLE_WORDS
};

enum {
  HASH_CONSTANT_DIGITS = sizeof(HashConstants) / sizeof(Number),
  RAPID_SQUARINGS = 16,
  RAPID_COUNTER_BYTE = 45,
  DKEMA_SETUP_BYTES = 17,
  DKEMA_FINAL_BYTES = 57,

  // Scratch for each job, in numbers as long as the modulus.
  RAPID_SCRATCH = 3,
  RSA_SCRATCH = 3,
  ROOT_WINDOW_BITS = 4,
  ROOT_POWERS = 1 << ROOT_WINDOW_BITS,
  ROOT_SCRATCH = ROOT_POWERS + 3,
  // Scratch for each DKEMA job, in words: the tables, RC4's state and the derived key.
  DKEMA_SCRATCH_WORDS = DKEMA_TABLE_WORDS + 256 + 16
};

// A strided array of words, such as those of one job.
typedef struct {
  GLOBAL u32* first;
  u32 stride;
} Words;

#define WORD(words, index) (words).first[(u64)(index) * (words).stride]

FUNCTION Words words_at(GLOBAL u32* first, u32 stride) {
  const Words words = {first, stride};
  return words;
}

FUNCTION Words words_from(Words words, u32 index) { return words_at(&WORD(words, index), words.stride); }

FUNCTION u64 long_word(Words words, u32 index) {
  return (u64)WORD(words, index) << 32 | WORD(words, index + 1);
}

FUNCTION void set_long_word(Words words, u32 index, u64 value) {
  WORD(words, index) = (u32)(value >> 32);
  WORD(words, index + 1) = (u32)value;
}

#endif

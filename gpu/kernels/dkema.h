// DKEMA in the form of docs/reference/envelope.md. A message block is one Number, and so is a sum.
#ifndef V2XAUTH_KERNELS_DKEMA_H
#define V2XAUTH_KERNELS_DKEMA_H

#ifndef __OPENCL_VERSION__
#include "gpu/kernels/hmac.h"
#include "gpu/kernels/number.h"
#endif

FUNCTION u64 dkema_mix(u64 z) {
  z += 0x9e3779b97f4a7c15UL;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9UL;
  z = (z ^ z >> 27) * 0x94d049bb133111ebUL;
  return z ^ z >> 31;
}

FUNCTION u64 substitute_and_mix(Words tables, u64 word) {
  u64 substituted = 0;
  UNROLL for (int shift = 0; shift < 64; shift += 8) substituted |= (u64)WORD(tables, word >> shift & 0xff)
                                                                    << shift;
  return dkema_mix(substituted);
}

FUNCTION Number exclusive_or(Number a, Number b) {
  UNROLL for (int i = 0; i < 8; ++i) a.word[i] ^= b.word[i];
  return a;
}

// What the block with this number adds to the sum.
FUNCTION Number term_of_block(Words tables, Number block, u64 number) {
  u64 y[4];
  UNROLL for (int j = 0; j < 4; ++j) {
    const u64 index = 4 * number + (u64)j;
    const u64 word = (u64)block.word[2 * j + 1] << 32 | block.word[2 * j];
    const u64 masked = word ^ dkema_mix(long_word(tables, 256 + 2 * (u32)(index % 64)) ^ index);
    const u32 turn = WORD(tables, index % 256) % 64;
    y[j] = substitute_and_mix(tables, masked << turn | masked >> (64 - turn) % 64);
  }
  const u64 shared = substitute_and_mix(tables, y[0] ^ y[1] ^ y[2] ^ y[3]);
  UNROLL for (int j = 0; j < 4; ++j) {
    block.word[2 * j] = (u32)(y[j] ^ shared);
    block.word[2 * j + 1] = (u32)((y[j] ^ shared) >> 32);
  }
  return block;
}

// HMAC-SHA512 of the setup message.
FUNCTION void derive_key(GLOBAL const HashConstants* constants, Words job, Words derived_key) {
  Sha512Block block = {{0}};
  UNROLL for (u32 i = 0; i < 3; ++i) block.word[i] = long_word(job, DKEMA_SETUP + 2 * i);
  block.word[15] = (u64)8 * (128 + DKEMA_SETUP_BYTES);
  NO_UNROLL for (u32 pad = DKEMA_INNER_STATE; pad <= DKEMA_OUTER_STATE; pad += 16) {
    const Sha512State hash = sha512_compress(constants, sha512_state_at(job, pad), block);
    UNROLL for (int i = 0; i < 8; ++i) block.word[i] = hash.word[i];
    block.word[8] = (u64)1 << 63;
    block.word[15] = (u64)8 * (128 + 64);
  }
  UNROLL for (u32 i = 0; i < 8; ++i) set_long_word(derived_key, 2 * i, block.word[i]);
}

// Swaps two entries, and returns their sum.
FUNCTION u32 exchange_entries(Words permutation, u32 i, u32 j) {
  const u32 at_i = WORD(permutation, i);
  const u32 at_j = WORD(permutation, j);
  WORD(permutation, i) = at_j;
  WORD(permutation, j) = at_i;
  return at_i + at_j;
}

FUNCTION void rc4_schedule(Words permutation, Words key, u32 key_words) {
  NO_UNROLL for (u32 i = 0; i < 256; ++i) WORD(permutation, i) = i;
  u32 j = 0;
  NO_UNROLL for (u32 i = 0; i < 256; ++i) {
    j = (j + WORD(permutation, i) + (WORD(key, i / 4 % key_words) >> (24 - i % 4 * 8))) % 256;
    exchange_entries(permutation, i, j);
  }
}

// Derives the tables, with only the key words that a message of `blocks` blocks needs.
FUNCTION void make_tables(Words tables, Words state, Words derived_key, u32 blocks) {
  rc4_schedule(tables, derived_key, 4);
  rc4_schedule(state, words_from(derived_key, 8), 8);
  u32 i = 0;
  u32 j = 0;
  NO_UNROLL for (u32 done = 0; done < 64 && done < 4 * blocks; ++done) {
    u64 word = 0;
    NO_UNROLL for (u32 shift = 0; shift < 64; shift += 8) {
      i = (i + 1) % 256;
      j = (j + WORD(state, i)) % 256;
      const u32 place = exchange_entries(state, i, j) % 256;
      word |= (u64)WORD(state, place) << shift;
    }
    set_long_word(tables, 256 + 2 * done, word);
  }
}

// A work item for each packet, with its own setup. `data` holds the messages, padded with zeros. Needs
// DKEMA_SCRATCH_WORDS.
ROOMY_KERNEL dkema_verify(KEYED_PARAMETERS) {
  const u32 i = WORK_ITEM;
  if (i >= count) return;
  GLOBAL const HashConstants* const constants = (GLOBAL const HashConstants*)keys;
  const Words job = words_at(jobs + i, count);
  const Words tables = words_at((GLOBAL u32*)scratch + i, count);
  const Words state = words_from(tables, DKEMA_TABLE_WORDS);
  const Words derived_key = words_from(state, 256);
  const u32 blocks = WORD(job, MAC_BLOCKS);
  derive_key(constants, job, derived_key);
  make_tables(tables, state, derived_key, blocks);

  Number sum = small_number(0);
  NO_UNROLL for (u32 number = 0; number < blocks; ++number) {
    sum = exclusive_or(sum, term_of_block(tables, data[WORD(job, MAC_START) + number], number));
  }

  // The sum ends the final message, and starts at the second byte of a word.
  Sha256Block block = sha256_block_at(job, DKEMA_FINAL_BLOCK);
  UNROLL for (int j = 0; j < 8; ++j) {
    block.word[DKEMA_FINAL_BYTES / 4 - 8 + j] |= swap_bytes(sum.word[j]) >> 8;
    block.word[DKEMA_FINAL_BYTES / 4 - 7 + j] |= swap_bytes(sum.word[j]) << 24;
  }
  Sha256State inner = sha256_state_at(job, MAC_INNER_STATE);
  NO_UNROLL for (int done = 0; done < 2; ++done) {
    inner = sha256_compress(constants, inner, block);
    UNROLL for (int t = 0; t < 15; ++t) block.word[t] = 0;
    block.word[15] = 8 * (64 + DKEMA_FINAL_BYTES);
  }
  answers[i] = answer_for_inner_hash(constants, job, inner);
}

// `count` work items share the blocks of one part of a large message, and each leaves its sum in `scratch`.
// answers[0] is set to the job's tag.
KERNEL dkema_absorb(KEYED_PARAMETERS) {
  const u32 i = WORK_ITEM;
  if (i >= count) return;
  const Words job = words_at(jobs, 1);
  const u64 first_block = long_word(job, PART_FIRST_BLOCK);
  Number sum = small_number(0);
  NO_UNROLL for (u32 number = i; number < WORD(job, PART_BLOCKS); number += count) {
    sum = exclusive_or(sum, term_of_block(words_from(job, PART_TABLES), data[number], first_block + number));
  }
  scratch[i] = sum;
  if (i == 0) answers[0] = WORD(job, JOB_TAG);
}

// Folds size * count sums into the first `count`, and adds one to answer 0.
KERNEL dkema_reduce(KEYED_PARAMETERS) {
  const u32 i = WORK_ITEM;
  if (i >= count) return;
  Number sum = small_number(0);
  NO_UNROLL for (u32 row = 0; row < size; ++row) sum = exclusive_or(sum, scratch[row * count + i]);
  scratch[i] = sum;
  if (i == 0) ++answers[0];
}

#endif

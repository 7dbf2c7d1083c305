// The search for the modifier of a CGA. `data` holds the SEARCH_* words of keyed_layout.h, which all work
// items share, and `size` is the number of blocks. An item that finds a solution answers ANSWER_VALID, and
// writes the solution's offset from the launch's first modifier to scratch[item].word[0].
#ifndef V2XAUTH_KERNELS_CGA_H
#define V2XAUTH_KERNELS_CGA_H

#ifndef __OPENCL_VERSION__
#include "gpu/kernels/sha2.h"
#endif

typedef struct {
  u32 word[5];
} Sha1State;

INLINED_FUNCTION Sha1State sha1_round(Sha1State s, int stage, u32 input) {
  const u32 b = s.word[1], c = s.word[2], d = s.word[3];
  const u32 mixed = stage == 0 ? d ^ (b & (c ^ d)) : stage == 2 ? (b & c) | (d & (b | c)) : b ^ c ^ d;
  const Sha1State next = {
      {s.word[4] + input + mixed + rotate_right32(s.word[0], 27), s.word[0], rotate_right32(b, 2), c, d}};
  return next;
}

FUNCTION Sha1State sha1_sum(Sha1State a, Sha1State b) {
  UNROLL for (int i = 0; i < 5; ++i) a.word[i] += b.word[i];
  return a;
}

// Each *_start function returns the first four bytes of the digest, for the modifier at offset `steps`. For
// SHA-1, each block after the first comes as the 80 precomputed inputs of its rounds.

FUNCTION u32 sha1_start(GLOBAL const HashConstants* constants, GLOBAL const u32* message, u32 blocks,
                        u32 steps) {
  u32 w[16];
  UNROLL for (int i = 0; i < 16; ++i) w[i] = message[i];
  w[3] += steps;
  Sha1State before = {{0x67452301U, 0xefcdab89U, 0x98badcfeU, 0x10325476U, 0xc3d2e1f0U}};
  Sha1State s = before;
  UNROLL for (int t = 0; t < 80; ++t) {
    if (t >= 16)
      w[t % 16] = rotate_right32(w[(t + 13) % 16] ^ w[(t + 8) % 16] ^ w[(t + 2) % 16] ^ w[t % 16], 31);
    const u32 of_stage = t < 20 ? 0x5a827999U : t < 40 ? 0x6ed9eba1U : t < 60 ? 0x8f1bbcdcU : 0xca62c1d6U;
    s = sha1_round(s, t / 20, w[t % 16] + of_stage);
  }
  s = sha1_sum(s, before);
  NO_UNROLL for (message += 16; blocks > 1; --blocks, message += 80) {
    before = s;
    UNROLL for (int t = 0; t < 80; ++t) s = sha1_round(s, t / 20, message[t]);
    s = sha1_sum(s, before);
  }
  return s.word[0];
}

FUNCTION u32 sha256_start(GLOBAL const HashConstants* constants, GLOBAL const u32* message, u32 blocks,
                          u32 steps) {
  Sha256State state;
  UNROLL for (int i = 0; i < 8; ++i) state.word[i] = (u32)(constants->initial[i] >> 32);
  NO_UNROLL for (; blocks > 0; --blocks, message += 16, steps = 0) {
    Sha256Block block;
    UNROLL for (int i = 0; i < 16; ++i) block.word[i] = message[i];
    block.word[3] += steps;
    state = sha256_compress(constants, state, block);
  }
  return state.word[0];
}

FUNCTION u32 sha512_start(GLOBAL const HashConstants* constants, GLOBAL const u32* message, u32 blocks,
                          u32 steps) {
  Sha512State state;
  UNROLL for (int i = 0; i < 8; ++i) state.word[i] = constants->initial[i];
  NO_UNROLL for (; blocks > 0; --blocks, message += 32, steps = 0) {
    Sha512Block block;
    UNROLL for (int i = 0; i < 16; ++i) block.word[i] = (u64)message[2 * i] << 32 | message[2 * i + 1];
    block.word[1] += steps;
    state = sha512_compress(constants, state, block);
  }
  return (u32)(state.word[0] >> 32);
}

// Work item i tries the i-th run of SEARCH_RUN modifiers.
#define SEARCH_KERNEL(name, digest_start)                                                        \
  ROOMY_KERNEL name(KEYED_PARAMETERS) {                                                          \
    const u32 i = WORK_ITEM;                                                                     \
    if (i >= count) return;                                                                      \
    GLOBAL const u32* const puzzle = (GLOBAL const u32*)data;                                    \
    u32 steps = i * puzzle[SEARCH_RUN];                                                          \
    const u32 end = i + 1 < count ? steps + puzzle[SEARCH_RUN] : puzzle[SEARCH_TRIES];           \
    NO_UNROLL for (; steps < end; ++steps) {                                                     \
      const u32 start =                                                                          \
          digest_start((GLOBAL const HashConstants*)keys, puzzle + SEARCH_MESSAGE, size, steps); \
      if ((start & puzzle[SEARCH_MASK]) == 0) break;                                             \
    }                                                                                            \
    scratch[i].word[0] = steps;                                                                  \
    answers[i] = jobs[i] + (steps < end ? ANSWER_VALID : ANSWER_INVALID);                        \
  }

SEARCH_KERNEL(cga_search_sha1, sha1_start)
SEARCH_KERNEL(cga_search_sha256, sha256_start)
SEARCH_KERNEL(cga_search_sha512, sha512_start)

#endif

// The compression functions of SHA-256 and SHA-512. Rounds are unrolled in sixteens, which makes every index
// constant, and so keeps the message in registers.
#ifndef V2XAUTH_KERNELS_SHA2_H
#define V2XAUTH_KERNELS_SHA2_H

#ifndef __OPENCL_VERSION__
#include "gpu/kernels/keyed_layout.h"
#endif

typedef struct {
  u32 word[8];
} Sha256State;

typedef struct {
  u32 word[16];
} Sha256Block;

typedef struct {
  u64 word[8];
} Sha512State;

typedef struct {
  u64 word[16];
} Sha512Block;

FUNCTION u32 rotate_right32(u32 x, int bits) { return x >> bits | x << (32 - bits); }
FUNCTION u64 rotate_right64(u64 x, int bits) { return x >> bits | x << (64 - bits); }
FUNCTION u32 swap_bytes(u32 x) {
  return (rotate_right32(x, 8) & 0xff00ff00U) | (rotate_right32(x, 24) & 0x00ff00ffU);
}

FUNCTION Sha256State sha256_compress(GLOBAL const HashConstants* constants, Sha256State before,
                                     Sha256Block w) {
  Sha256State s = before;
  NO_UNROLL for (int done = 0; done < 64; done += 16) {
    UNROLL for (int t = 0; t < 16; ++t) {
      const u32 a = s.word[0];
      const u32 e = s.word[4];
      const u32 first = s.word[7] + (rotate_right32(e, 6) ^ rotate_right32(e, 11) ^ rotate_right32(e, 25)) +
                        ((e & s.word[5]) | (~e & s.word[6])) + (u32)(constants->of_round[done + t] >> 32) +
                        w.word[t];
      const u32 second = (rotate_right32(a, 2) ^ rotate_right32(a, 13) ^ rotate_right32(a, 22)) +
                         ((a & s.word[1]) | (s.word[2] & (a | s.word[1])));
      UNROLL for (int i = 7; i > 0; --i) s.word[i] = s.word[i - 1];
      s.word[4] += first;
      s.word[0] = first + second;
      const u32 x = w.word[(t + 1) % 16];
      const u32 y = w.word[(t + 14) % 16];
      w.word[t] += (rotate_right32(x, 7) ^ rotate_right32(x, 18) ^ x >> 3) + w.word[(t + 9) % 16] +
                   (rotate_right32(y, 17) ^ rotate_right32(y, 19) ^ y >> 10);
    }
  }
  UNROLL for (int i = 0; i < 8; ++i) s.word[i] += before.word[i];
  return s;
}

FUNCTION Sha512State sha512_compress(GLOBAL const HashConstants* constants, Sha512State before,
                                     Sha512Block w) {
  Sha512State s = before;
  NO_UNROLL for (int done = 0; done < 80; done += 16) {
    UNROLL for (int t = 0; t < 16; ++t) {
      const u64 a = s.word[0];
      const u64 e = s.word[4];
      const u64 first = s.word[7] + (rotate_right64(e, 14) ^ rotate_right64(e, 18) ^ rotate_right64(e, 41)) +
                        ((e & s.word[5]) | (~e & s.word[6])) + constants->of_round[done + t] + w.word[t];
      const u64 second = (rotate_right64(a, 28) ^ rotate_right64(a, 34) ^ rotate_right64(a, 39)) +
                         ((a & s.word[1]) | (s.word[2] & (a | s.word[1])));
      UNROLL for (int i = 7; i > 0; --i) s.word[i] = s.word[i - 1];
      s.word[4] += first;
      s.word[0] = first + second;
      const u64 x = w.word[(t + 1) % 16];
      const u64 y = w.word[(t + 14) % 16];
      w.word[t] += (rotate_right64(x, 1) ^ rotate_right64(x, 8) ^ x >> 7) + w.word[(t + 9) % 16] +
                   (rotate_right64(y, 19) ^ rotate_right64(y, 61) ^ y >> 6);
    }
  }
  UNROLL for (int i = 0; i < 8; ++i) s.word[i] += before.word[i];
  return s;
}

FUNCTION Sha256State sha256_state_at(Words words, u32 index) {
  Sha256State state;
  UNROLL for (u32 i = 0; i < 8; ++i) state.word[i] = WORD(words, index + i);
  return state;
}

FUNCTION Sha256Block sha256_block_at(Words words, u32 index) {
  Sha256Block block;
  UNROLL for (u32 i = 0; i < 16; ++i) block.word[i] = WORD(words, index + i);
  return block;
}

FUNCTION Sha512State sha512_state_at(Words words, u32 index) {
  Sha512State state;
  UNROLL for (u32 i = 0; i < 8; ++i) state.word[i] = long_word(words, index + 2 * i);
  return state;
}

#endif

// HMAC-SHA256, from the states that the key's two pads leave.
#ifndef V2XAUTH_KERNELS_HMAC_H
#define V2XAUTH_KERNELS_HMAC_H

#ifndef __OPENCL_VERSION__
#include "gpu/kernels/sha2.h"
#endif

// Computes the outer hash, and compares it with the expected tag in constant time.
FUNCTION u32 answer_for_inner_hash(GLOBAL const HashConstants* constants, Words job, Sha256State inner) {
  Sha256Block block = {{0}};
  UNROLL for (int i = 0; i < 8; ++i) block.word[i] = inner.word[i];
  block.word[8] = 0x80000000U;
  block.word[15] = 8 * (64 + 32);
  const Sha256State tag = sha256_compress(constants, sha256_state_at(job, MAC_OUTER_STATE), block);

  const u32 bytes = WORD(job, MAC_EXPECTED_BYTES);
  u32 difference = 0;
  UNROLL for (u32 i = 0; i < 8; ++i) {
    const u32 unused_bits = bytes >= 4 * i + 4 ? 0 : 8 * (4 * i + 4 - bytes);
    if (unused_bits < 32) difference |= (tag.word[i] ^ WORD(job, MAC_EXPECTED + i)) >> unused_bits;
  }
  return WORD(job, JOB_TAG) + (difference == 0 ? ANSWER_VALID : ANSWER_INVALID);
}

// `data` holds the padded messages, one after another.
ROOMY_KERNEL hmac_verify(KEYED_PARAMETERS) {
  const u32 i = WORK_ITEM;
  if (i >= count) return;
  GLOBAL const HashConstants* const constants = (GLOBAL const HashConstants*)keys;
  const Words job = words_at(jobs + i, count);
  GLOBAL const Number* next = data + WORD(job, MAC_START);
  Sha256State state = sha256_state_at(job, MAC_INNER_STATE);
  NO_UNROLL for (u32 left = WORD(job, MAC_BLOCKS); left > 0; --left, next += 2) {
    const Number front = next[0];
    const Number back = next[1];
    Sha256Block block;
    UNROLL for (int t = 0; t < 8; ++t) {
      block.word[t] = swap_bytes(front.word[t]);
      block.word[t + 8] = swap_bytes(back.word[t]);
    }
    state = sha256_compress(constants, state, block);
  }
  answers[i] = answer_for_inner_hash(constants, job, state);
}

#endif

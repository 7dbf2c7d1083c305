// RSA signatures under keys that come with the jobs.
#ifndef V2XAUTH_KERNELS_RSA_H
#define V2XAUTH_KERNELS_RSA_H

#ifndef __OPENCL_VERSION__
#include "gpu/kernels/big.h"
#endif

// Sets `out` to R^2, which is R in Montgomery form. Doubling reaches the Montgomery form of 2^digits, and
// eight squarings raise that to the 256th power.
FUNCTION void set_to_r_squared(BigModulus modulus, u32 modulus_bits, Big out) {
  const u32 top = modulus_bits - 1;
  big_set(out, modulus.digits, 0);
  DIGIT(out, top / 256).word[top / 32 % 8] = 1U << top % 32;
  NO_UNROLL for (u32 bit = top; bit < 257 * modulus.digits; ++bit) big_add(modulus, out, out, out);
  NO_UNROLL for (int step = 0; step < 8; ++step) big_multiply(modulus, out, out, out);
}

// Each job has three numbers of `size` digits in `data`: the modulus, the signature, and what its power must
// be. Needs RSA_SCRATCH.
ROOMY_KERNEL rsa_verify(KEYED_PARAMETERS) {
  const u32 i = WORK_ITEM;
  if (i >= count) return;
  const Words job = words_at(jobs + i, count);
  const Big signature = big_from(big_at(data + i, count), size);
  const Big expected = big_from(signature, size);
  const Big power = big_at(scratch + i, count);
  const Big base = big_from(power, size);
  const BigModulus modulus = big_modulus(big_at(data + i, count), size, big_from(base, size));
  if (is_below_modulus(modulus, signature) == 0) {
    answers[i] = WORD(job, JOB_TAG) + ANSWER_INVALID;
    return;
  }

  set_to_r_squared(modulus, WORD(job, RSA_MODULUS_BITS), power);
  big_multiply(modulus, power, power, signature);
  NO_UNROLL for (u32 j = 0; j < size; ++j) DIGIT(base, j) = DIGIT(power, j);
  // Each bit below the top one has a squaring, and then a product if it is set. The last product is with the
  // plain signature, which takes the R out again.
  const u32 exponent = WORD(job, RSA_EXPONENT);
  NO_UNROLL for (u32 step = 2 * (WORD(job, RSA_EXPONENT_BITS) - 1); step-- > 0;) {
    if (step % 2 == 0 && (exponent >> step / 2 & 1) == 0) continue;
    Big factor = power;
    if (step % 2 == 0) factor = base;
    if (step == 0) factor = signature;
    big_multiply(modulus, power, power, factor);
  }
  bool holds = true;
  NO_UNROLL for (u32 j = 0; j < size; ++j) holds = holds && are_equal(DIGIT(power, j), DIGIT(expected, j));
  answers[i] = WORD(job, JOB_TAG) + (holds ? ANSWER_VALID : ANSWER_INVALID);
}

#endif

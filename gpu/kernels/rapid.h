// The three stages of Rapid Authentication. In each kernel, `size` is the number of digits of the modulus.
#ifndef V2XAUTH_KERNELS_RAPID_H
#define V2XAUTH_KERNELS_RAPID_H

#ifndef __OPENCL_VERSION__
#include "gpu/kernels/big.h"
#include "gpu/kernels/sha2.h"
#endif

// Number 0 of a key is its modulus, 1 its correction, and the rest its table.
FUNCTION Big number_of_key(GLOBAL Number* keys, Words job, u32 digits, u32 number) {
  return big_at(keys + WORD(job, RAPID_KEY) + (u64)number * digits, 1);
}

FUNCTION Big entry_of_key(GLOBAL Number* keys, Words job, u32 digits, u32 position) {
  return number_of_key(keys, job, digits, 2 + WORD(job, RAPID_ENTRIES + position));
}

// MGF1 gives the most significant digit first.
FUNCTION void hash_token(GLOBAL const HashConstants* constants, Words job, u32 digits, Big hash) {
  NO_UNROLL for (u32 counter = 0; counter < digits; ++counter) {
    Sha256State state;
    UNROLL for (int i = 0; i < 8; ++i) state.word[i] = (u32)(constants->initial[i] >> 32);
    Sha256Block block = sha256_block_at(job, RAPID_TOKEN_BLOCK);
    block.word[RAPID_COUNTER_BYTE / 4] |= counter << (24 - 8 * (RAPID_COUNTER_BYTE % 4));
    state = sha256_compress(constants, state, block);
    if (counter == 0) state.word[0] &= 0x7fffffffU;
    Number digit;
    UNROLL for (int i = 0; i < 8; ++i) digit.word[i] = state.word[7 - i];
    DIGIT(hash, digits - 1 - counter) = digit;
  }
}

// `data` holds the signatures. Needs RAPID_SCRATCH. No number is put in Montgomery form: the key's correction
// gives both sides of the equation the same power of R.
ROOMY_KERNEL rapid_verify(KEYED_PARAMETERS) {
  const u32 i = WORK_ITEM;
  if (i >= count) return;
  const Words job = words_at(jobs + i, count);
  const Big signature = big_at(data + i, count);
  const Big power = big_at(scratch + i, count);
  const Big product = big_from(power, size);
  hash_token((GLOBAL const HashConstants*)keys, job, size, product);

  const BigModulus modulus = big_modulus(number_of_key(keys, job, size, 0), size, big_from(power, 2 * size));
  bool is_nonzero = false;
  NO_UNROLL for (u32 j = 0; j < size; ++j) {
    DIGIT(power, j) = DIGIT(signature, j);
    is_nonzero = is_nonzero || !is_zero(DIGIT(signature, j));
  }
  if (!is_nonzero || is_below_modulus(modulus, signature) == 0) {
    answers[i] = WORD(job, JOB_TAG) + ANSWER_INVALID;
    return;
  }

  NO_UNROLL for (u32 step = 0; step < RAPID_SQUARINGS + 2; ++step) {
    Big factor = power;
    if (step == RAPID_SQUARINGS) factor = signature;
    if (step > RAPID_SQUARINGS) factor = number_of_key(keys, job, size, 1);
    big_multiply(modulus, power, power, factor);
  }
  NO_UNROLL for (u32 position = 0; position < WORD(job, RAPID_POSITIONS); ++position) {
    big_multiply(modulus, product, product, entry_of_key(keys, job, size, position));
  }
  bool holds = true;
  NO_UNROLL for (u32 j = 0; j < size; ++j) holds = holds && are_equal(DIGIT(power, j), DIGIT(product, j));
  answers[i] = WORD(job, JOB_TAG) + (holds ? ANSWER_VALID : ANSWER_INVALID);
}

// The online stage. The key's table holds roots, and each token's root in `data` becomes a signature. Needs
// RAPID_SCRATCH numbers of scratch for each job.
ROOMY_KERNEL rapid_multiply(KEYED_PARAMETERS) {
  const u32 i = WORK_ITEM;
  if (i >= count) return;
  const Words job = words_at(jobs + i, count);
  const Big product = big_at(data + i, count);
  const BigModulus modulus = big_modulus(number_of_key(keys, job, size, 0), size, big_at(scratch + i, count));
  NO_UNROLL for (u32 step = 0; step <= WORD(job, RAPID_POSITIONS); ++step) {
    Big factor = number_of_key(keys, job, size, 1);
    if (step > 0) factor = entry_of_key(keys, job, size, step - 1);
    big_multiply(modulus, product, product, factor);
  }
  answers[i] = WORD(job, JOB_TAG) + ANSWER_VALID;
}

// In the offline stage, `keys` holds the modulus and then, for each prime: its CRT weight at full length, and
// the prime, R^2, R^3 and the exponent at half length.
FUNCTION Big prime_part(GLOBAL Number* keys, Words job, u32 digits, u32 prime) {
  return number_of_key(keys, job, digits, 1 + 3 * prime);
}

// Reads every power, so that the memory accesses do not reveal which one was wanted.
FUNCTION void select_power(Big out, Big powers, u32 digits, u32 wanted) {
  NO_UNROLL for (u32 j = 0; j < digits; ++j) {
    Number digit = small_number(0);
    NO_UNROLL for (u32 power = 0; power < ROOT_POWERS; ++power) {
      const u32 is_wanted = 0 - (((power ^ wanted) - 1) >> 31);
      digit = blend(is_wanted, DIGIT(powers, power * digits + j), digit);
    }
    DIGIT(out, j) = digit;
  }
}

// Two work items for each number in `data`, each of which takes its root modulo one prime. Every window of
// the exponent costs the same. Needs ROOT_SCRATCH, and leaves each result behind its work item's powers.
ROOMY_KERNEL rapid_half_roots(KEYED_PARAMETERS) {
  if (WORK_ITEM >= 2 * count) return;
  const u32 i = WORK_ITEM % count;
  const u32 digits = size / 2;
  const Big number = big_at(data + i, count);
  const Big prime = big_from(prime_part(keys, words_at(jobs + i, count), size, WORK_ITEM / count), size);
  const Big r_squared = big_from(prime, digits);
  const Big exponent = big_from(prime, 3 * digits);
  const Big powers = big_at(scratch + WORK_ITEM, 2 * count);
  const Big base = big_from(powers, digits);
  const Big root = big_from(powers, ROOT_POWERS * digits);
  const Big factor = big_from(root, digits);
  const BigModulus modulus = big_modulus(prime, digits, big_from(factor, digits));

  // The number's halves, times R and R^2, add up to its Montgomery form.
  NO_UNROLL for (u32 part = 0; part < 2; ++part) {
    big_multiply(modulus, big_from(root, part * digits), big_from(r_squared, part * digits),
                 big_from(number, part * digits));
  }
  big_add(modulus, base, root, factor);
  big_set(factor, digits, 1);
  big_multiply(modulus, powers, r_squared, factor);
  NO_UNROLL for (u32 power = 2; power < ROOT_POWERS; ++power) {
    big_multiply(modulus, big_from(powers, power * digits), big_from(powers, (power - 1) * digits), base);
  }

  select_power(root, powers, digits, 0);
  NO_UNROLL for (u32 bit = 256 * digits; bit > 0;) {
    bit -= ROOT_WINDOW_BITS;
    const u32 word = DIGIT(exponent, bit / 256).word[bit / 32 % 8];
    select_power(factor, powers, digits, word >> bit % 32 & (ROOT_POWERS - 1));
    NO_UNROLL for (u32 step = 0; step <= ROOT_WINDOW_BITS; ++step) {
      big_multiply(modulus, root, root, big_from(root, step < ROOT_WINDOW_BITS ? 0 : digits));
    }
  }
  big_set(factor, digits, 1);
  big_multiply(modulus, root, root, factor);
  // The root can now be read as a number of the whole length.
  big_set(factor, digits, 0);
}

// After rapid_half_roots, puts the whole roots in `data`, by the Chinese remainder theorem.
ROOMY_KERNEL rapid_join_roots(KEYED_PARAMETERS) {
  const u32 i = WORK_ITEM;
  if (i >= count) return;
  const Words job = words_at(jobs + i, count);
  const Big terms = big_at(scratch + i, 2 * count);
  const BigModulus modulus = big_modulus(number_of_key(keys, job, size, 0), size, big_from(terms, 2 * size));
  NO_UNROLL for (u32 prime = 0; prime < 2; ++prime) {
    const Big root = big_from(big_at(scratch + (u64)prime * count + i, 2 * count), ROOT_POWERS * size / 2);
    big_multiply(modulus, big_from(terms, prime * size), prime_part(keys, job, size, prime), root);
  }
  big_add(modulus, big_at(data + i, count), terms, big_from(terms, size));
  answers[i] = WORD(job, JOB_TAG) + ANSWER_VALID;
}

#endif

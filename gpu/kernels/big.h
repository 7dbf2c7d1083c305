// Montgomery arithmetic on numbers that are too long for registers. They stay in memory, and pass through in
// digits of 256 bits. No branch or address depends on a number's value, so any may be secret.
#ifndef V2XAUTH_KERNELS_BIG_H
#define V2XAUTH_KERNELS_BIG_H

#ifndef __OPENCL_VERSION__
#include "gpu/kernels/keyed_layout.h"
#include "gpu/kernels/number.h"
#endif

// Least significant digit first.
typedef struct {
  GLOBAL Number* first;
  u32 stride;
} Big;

#define DIGIT(big, index) (big).first[(u64)(index) * (big).stride]

// R is 2^(256 * digits).
typedef struct {
  Big value;
  u32 digits;
  // -1 / value modulo 2^256.
  Number inverse;
  // Scratch space in which results are built. It must not be used as an operand.
  Big spare;
} BigModulus;

FUNCTION Big big_at(GLOBAL Number* first, u32 stride) {
  const Big big = {first, stride};
  return big;
}

FUNCTION Big big_from(Big big, u32 digit) { return big_at(&DIGIT(big, digit), big.stride); }

FUNCTION void big_set(Big big, u32 digits, u32 value) {
  NO_UNROLL for (u32 j = 0; j < digits; ++j) DIGIT(big, j) = small_number(j == 0 ? value : 0);
}

// The mask is all ones or zero.
FUNCTION Number blend(u32 mask, Number if_set, Number if_clear) {
  UNROLL for (int i = 0; i < 8; ++i) if_clear.word[i] ^= mask & (if_set.word[i] ^ if_clear.word[i]);
  return if_clear;
}

// `carry_in` is 0 or 1.
FUNCTION Extended add_with_carry(Number a, Number b, u32 carry_in) {
  USES_CARRY;
  add_cc(carry, carry_in, 0xffffffffU);
  UNROLL for (int i = 0; i < 8; ++i) a.word[i] = addc_cc(carry, a.word[i], b.word[i]);
  const Extended sum = {a, addc(carry, 0, 0)};
  return sum;
}

// `borrow` is 0 or all ones, like the `excess` of the result.
FUNCTION Extended subtract_with_borrow(Number a, Number b, u32 borrow) {
  USES_CARRY;
  sub_cc(carry, 0, borrow);
  UNROLL for (int i = 0; i < 8; ++i) a.word[i] = subc_cc(carry, a.word[i], b.word[i]);
  const Extended difference = {a, subc(carry, 0, 0)};
  return difference;
}

// a * b + c + d, which always fits.
FUNCTION Product multiply_add(Number a, Number b, Number c, Number d) {
  Product product = number_multiply(a, b);
  const Extended with_c = number_add(product.low, c);
  const Extended with_d = number_add(with_c.value, d);
  product.low = with_d.value;
  product.high = number_add(product.high, small_number(with_c.excess + with_d.excess)).value;
  return product;
}

FUNCTION BigModulus big_modulus(Big value, u32 digits, Big spare) {
  const Number lowest = DIGIT(value, 0);
  // This first guess is correct in three bits, and each of Newton's steps doubles that.
  Number inverse = number_subtract(small_number(0), lowest).value;
  NO_UNROLL for (int step = 0; step < 7; ++step) {
    const Number factor = number_add(number_multiply(lowest, inverse).low, small_number(2)).value;
    inverse = number_multiply(inverse, factor).low;
  }
  const BigModulus modulus = {value, digits, inverse, spare};
  return modulus;
}

// Returns all ones if a < modulus, and otherwise zero.
FUNCTION u32 is_below_modulus(BigModulus modulus, Big a) {
  u32 borrow = 0;
  NO_UNROLL for (u32 j = 0; j < modulus.digits; ++j) {
    borrow = subtract_with_borrow(DIGIT(a, j), DIGIT(modulus.value, j), borrow).excess;
  }
  return borrow;
}

// out = (spare + top * R) mod the modulus, for a value below twice the modulus.
FUNCTION void take_from_spare(BigModulus modulus, Big out, u32 top) {
  const u32 is_reduced = is_below_modulus(modulus, modulus.spare) & (top - 1);
  u32 borrow = 0;
  NO_UNROLL for (u32 j = 0; j < modulus.digits; ++j) {
    const Number excess = blend(is_reduced, small_number(0), DIGIT(modulus.value, j));
    const Extended difference = subtract_with_borrow(DIGIT(modulus.spare, j), excess, borrow);
    DIGIT(out, j) = difference.value;
    borrow = difference.excess;
  }
}

// out = a + b mod the modulus. Both must be below the modulus, and either may alias `out`.
FUNCTION void big_add(BigModulus modulus, Big out, Big a, Big b) {
  u32 top = 0;
  NO_UNROLL for (u32 j = 0; j < modulus.digits; ++j) {
    const Extended sum = add_with_carry(DIGIT(a, j), DIGIT(b, j), top);
    DIGIT(modulus.spare, j) = sum.value;
    top = sum.excess;
  }
  take_from_spare(modulus, out, top);
}

// out = a * b / R, for an `a` below the modulus. Any of the three may be the same.
//
// Each round adds a * b[i] and the multiple of the modulus that clears the lowest digit, and drops that
// digit. The sum stays below twice the modulus.
FUNCTION void big_multiply(BigModulus modulus, Big out, Big a, Big b) {
  const Big sum = modulus.spare;
  u32 top = 0;
  big_set(sum, modulus.digits, 0);
  NO_UNROLL for (u32 i = 0; i < modulus.digits; ++i) {
    const Number factor = DIGIT(b, i);
    Number multiple = small_number(0);
    Number carried = multiple;
    Number carried_by_multiple = multiple;
    NO_UNROLL for (u32 j = 0; j < modulus.digits; ++j) {
      const Product added = multiply_add(DIGIT(a, j), factor, DIGIT(sum, j), carried);
      if (j == 0) multiple = number_multiply(added.low, modulus.inverse).low;
      const Product cleared = multiply_add(DIGIT(modulus.value, j), multiple, added.low, carried_by_multiple);
      if (j > 0) DIGIT(sum, j - 1) = cleared.low;
      carried = added.high;
      carried_by_multiple = cleared.high;
    }
    const Extended highest = add_with_carry(carried, carried_by_multiple, top);
    DIGIT(sum, modulus.digits - 1) = highest.value;
    top = highest.excess;
  }
  take_from_spare(modulus, out, top);
}

#endif

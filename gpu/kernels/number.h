// 256-bit integers.
#ifndef V2XAUTH_KERNELS_NUMBER_H
#define V2XAUTH_KERNELS_NUMBER_H

#ifndef __OPENCL_VERSION__
#include "gpu/kernels/carry.h"
#include "gpu/kernels/layout.h"
#endif

// A result that may not fit: value + excess * 2^256. After a subtraction, the excess is 0 or all ones.
typedef struct {
  Number value;
  u32 excess;
} Extended;

typedef struct {
  Number low, high;
} Product;

FUNCTION Number small_number(u32 value) {
  const Number number = {{value, 0, 0, 0, 0, 0, 0, 0}};
  return number;
}

FUNCTION bool are_equal(Number a, Number b) {
  u32 difference = 0;
  UNROLL for (int i = 0; i < 8; ++i) difference |= a.word[i] ^ b.word[i];
  return difference == 0;
}

FUNCTION bool is_zero(Number a) { return are_equal(a, small_number(0)); }

FUNCTION Number choose(bool condition, Number if_true, Number if_false) {
  UNROLL for (int i = 0; i < 8; ++i) if_false.word[i] = condition ? if_true.word[i] : if_false.word[i];
  return if_false;
}

FUNCTION Extended number_add(Number a, Number b) {
  USES_CARRY;
  Extended sum;
  sum.value.word[0] = add_cc(carry, a.word[0], b.word[0]);
  UNROLL for (int i = 1; i < 8; ++i) sum.value.word[i] = addc_cc(carry, a.word[i], b.word[i]);
  sum.excess = addc(carry, 0, 0);
  return sum;
}

FUNCTION Extended number_subtract(Number a, Number b) {
  USES_CARRY;
  Extended difference;
  difference.value.word[0] = sub_cc(carry, a.word[0], b.word[0]);
  UNROLL for (int i = 1; i < 8; ++i) difference.value.word[i] = subc_cc(carry, a.word[i], b.word[i]);
  difference.excess = subc(carry, 0, 0);
  return difference;
}

FUNCTION bool is_less(Number a, Number b) { return number_subtract(a, b).excess != 0; }

// a mod modulus, for a below twice the modulus.
FUNCTION Number reduce_once(Extended a, Number modulus) {
  const Extended reduced = number_subtract(a.value, modulus);
  return choose(reduced.excess != 0 && a.excess == 0, a.value, reduced.value);
}

FUNCTION Number masked(Number a, u32 mask) {
  UNROLL for (int i = 0; i < 8; ++i) a.word[i] &= mask;
  return a;
}

// For a and b below the modulus.
FUNCTION Number subtract_modulo(Number a, Number b, Number modulus) {
  const Extended difference = number_subtract(a, b);
  return number_add(difference.value, masked(modulus, difference.excess)).value;
}

// For an excess of 0 or 1.
FUNCTION Number halved(Extended a) {
  UNROLL for (int i = 0; i < 7; ++i) a.value.word[i] = a.value.word[i] >> 1 | a.value.word[i + 1] << 31;
  a.value.word[7] = a.value.word[7] >> 1 | a.excess << 31;
  return a.value;
}

FUNCTION Number shifted_left(Number a) {
  UNROLL for (int i = 7; i > 0; --i) a.word[i] = a.word[i] << 1 | a.word[i - 1] >> 31;
  a.word[0] <<= 1;
  return a;
}

// Adds factor * (every second word of a, from `start` on) at word `position` of `sum`. These products do
// not overlap, so one chain adds all four. The word above them holds at most an earlier carry.
FUNCTION void add_alternate_products(u32* sum, int position, Number a, int start, u32 factor) {
  USES_CARRY;
  mad_cc(carry, sum + position, a.word[start], factor);
  UNROLL for (int i = 2; i < 8; i += 2) madc_cc(carry, sum + position + i, a.word[start + i], factor);
  if (position + 8 < 16) sum[position + 8] = addc(carry, sum[position + 8], 0);
}

// Sums the products a[j] * b[i] for which i + j has this parity.
//
// No row leaves a carry behind, yet each takes the flag of the one before. That keeps the rows in order:
// otherwise the assembler starts more chains than it has flags for, and saves and restores those.
INLINED_FUNCTION void sum_products(u32* sum, Number a, Number b, int parity) {
  USES_CARRY;
  UNROLL for (int i = 0; i < 16; ++i) sum[i] = 0;
  UNROLL for (int i = 0; i < 8; ++i) {
    const int start = (i + parity) & 1;
    UNROLL for (int step = 0; step < 8; step += 2) {
      const int j = start + step;
      if (i == 0 && step == 0) {
        mad_cc(carry, sum + j, a.word[j], b.word[i]);
      } else {
        madc_cc(carry, sum + i + j, a.word[j], b.word[i]);
      }
    }
    // Only a row that ends where the last one did can overflow.
    if (i > 0 && start == 0) sum[i + 8] = addc_cc(carry, 0, 0);
  }
}

// Products that start at even and at odd words are summed apart, so each stays in one pair of registers.
FUNCTION Product number_multiply(Number a, Number b) {
  USES_CARRY;
  u32 even[16];
  u32 odd[16];
  sum_products(even, a, b, 0);
  sum_products(odd, a, b, 1);
  even[1] = add_cc(carry, even[1], odd[1]);
  UNROLL for (int i = 2; i < 15; ++i) even[i] = addc_cc(carry, even[i], odd[i]);
  even[15] = addc(carry, even[15], odd[15]);

  Product product;
  UNROLL for (int i = 0; i < 8; ++i) {
    product.low.word[i] = even[i];
    product.high.word[i] = even[i + 8];
  }
  return product;
}

#endif

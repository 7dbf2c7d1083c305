// Arithmetic modulo a curve's prime p and its order n. With R = 2^256, an element x is held as x * R and is
// always fully reduced. All of it takes variable time: it must never see a secret.
#ifndef V2XAUTH_KERNELS_FIELD_H
#define V2XAUTH_KERNELS_FIELD_H

#ifndef __OPENCL_VERSION__
#include "gpu/kernels/curves.h"
#endif

FUNCTION Number field_add(u32 curve, Number a, Number b) {
  return reduce_once(number_add(a, b), field_prime(curve));
}
FUNCTION Number field_twice(u32 curve, Number a) { return field_add(curve, a, a); }

FUNCTION Number field_subtract(u32 curve, Number a, Number b) {
  return subtract_modulo(a, b, field_prime(curve));
}

FUNCTION Number field_negate(u32 curve, Number a) { return field_subtract(curve, small_number(0), a); }

// (t + q * p) / 2^64, where q is the low 64 bits of t. As p = (2^64 - 2^32 + 1) * 2^192 + 2^96 - 1, this
// needs no multiplication. The result is below p + 2^192, so it fits.
FUNCTION Number p256_reduction_step(Number t) {
  USES_CARRY;
  const u32 q0 = t.word[0];
  const u32 q1 = t.word[1];
  // (top3, top2, top1, q0) = q * (2^64 - 2^32 + 1)
  const u32 top1 = sub_cc(carry, q1, q0);
  const u32 top2 = subc_cc(carry, q0, q1);
  const u32 top3 = subc(carry, q1, 0);
  Number next;
  next.word[0] = t.word[2];
  next.word[1] = add_cc(carry, t.word[3], q0);
  next.word[2] = addc_cc(carry, t.word[4], q1);
  next.word[3] = addc_cc(carry, t.word[5], 0);
  next.word[4] = addc_cc(carry, t.word[6], q0);
  next.word[5] = addc_cc(carry, t.word[7], top1);
  next.word[6] = addc_cc(carry, top2, 0);
  next.word[7] = addc(carry, top3, 0);
  return next;
}

// (t + q * modulus) / R, for the q that makes it a whole number. It is at most the modulus. `factor` is
// -1 / modulus mod 2^32. As in number_multiply, products that start at even and odd words are summed apart.
FUNCTION Number montgomery_reduction(Number t, Number modulus, u32 factor) {
  USES_CARRY;
  u32 sums[2][16];
  UNROLL for (int i = 0; i < 16; ++i) sums[0][i] = sums[1][i] = 0;
  UNROLL for (int i = 0; i < 8; ++i) sums[0][i] = t.word[i];
  u32 carried = 0;  // The carry out of the words that have been cleared.
  UNROLL for (int i = 0; i < 8; ++i) {
    const u32 q = (sums[0][i] + sums[1][i] + carried) * factor;
    add_alternate_products(sums[i & 1], i, modulus, 0, q);
    add_alternate_products(sums[~i & 1], i + 1, modulus, 1, q);
    const u32 partial = add_cc(carry, sums[0][i], sums[1][i]);
    const u32 first_carry = addc(carry, 0, 0);
    add_cc(carry, partial, carried);
    carried = addc(carry, first_carry, 0);
  }
  Number even, odd;
  UNROLL for (int i = 0; i < 8; ++i) {
    even.word[i] = sums[0][i + 8];
    odd.word[i] = sums[1][i + 8];
  }
  return number_add(number_add(even, odd).value, small_number(carried)).value;
}

// a * b / R. The low half reduces to at most p, and the high half is below p.
FUNCTION Number field_multiply(u32 curve, Number a, Number b) {
  Product product = number_multiply(a, b);
  if (curve == P256) {
    UNROLL for (int step = 0; step < 4; ++step) product.low = p256_reduction_step(product.low);
  } else {
    product.low = montgomery_reduction(product.low, field_prime(curve), BRAINPOOL_PRIME_FACTOR);
  }
  return field_add(curve, product.low, product.high);
}

FUNCTION Number field_square(u32 curve, Number a) { return field_multiply(curve, a, a); }

// a * b / R mod n, for b below n and any a.
FUNCTION Number scalar_multiply(u32 curve, Number a, Number b) {
  const Product product = number_multiply(a, b);
  const Number low = montgomery_reduction(product.low, curve_order(curve), order_factor(curve));
  return reduce_once(number_add(low, product.high), curve_order(curve));
}

// a^exponent, for an exponent of exactly `bits` bits that is given shifted up to the top.
FUNCTION Number field_power(u32 curve, Number a, Number exponent, int bits) {
  Number power = a;
  NO_UNROLL for (int bit = 1; bit < bits; ++bit) {
    exponent = shifted_left(exponent);
    power = field_multiply(curve, power, power);
    if (exponent.word[7] >> 31 != 0) power = field_multiply(curve, power, a);
  }
  return power;
}

// Inversion by Fermat's little theorem. The exponent has 256 bits, as the top bit of each prime is set.
FUNCTION Number field_inverse(u32 curve, Number a) {
  return field_power(curve, a, number_subtract(field_prime(curve), small_number(2)).value, 256);
}

// a^((p + 1) / 4), which is a square root of a if it has one.
FUNCTION Number root_candidate(u32 curve, Number a) {
  return field_power(curve, a, number_add(field_prime(curve), small_number(1)).value, 254);
}

#endif

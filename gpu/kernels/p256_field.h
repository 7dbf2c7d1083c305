// Arithmetic modulo the prime p and the order n of NIST P-256. With R = 2^256, an element x is held as
// x * R and is always fully reduced. All of it takes variable time: it must never see a secret.
#ifndef V2XAUTH_KERNELS_P256_FIELD_H
#define V2XAUTH_KERNELS_P256_FIELD_H

#ifndef __OPENCL_VERSION__
#include "gpu/kernels/number.h"
#endif

// Most significant word first, as the standards print them.
#define DEFINE_NUMBER(name, w7, w6, w5, w4, w3, w2, w1, w0)   \
  FUNCTION Number name() {                                    \
    const Number number = {{w0, w1, w2, w3, w4, w5, w6, w7}}; \
    return number;                                            \
  }

DEFINE_NUMBER(field_prime, 0xffffffff, 0x00000001, 0x00000000, 0x00000000, 0x00000000, 0xffffffff, 0xffffffff,
              0xffffffff)
DEFINE_NUMBER(field_one, 0x00000000, 0xfffffffe, 0xffffffff, 0xffffffff, 0xffffffff, 0x00000000, 0x00000000,
              0x00000001)
DEFINE_NUMBER(field_r_squared, 0x00000004, 0xfffffffd, 0xffffffff, 0xfffffffe, 0xfffffffb, 0xffffffff,
              0x00000000, 0x00000003)
DEFINE_NUMBER(field_b, 0xdc30061d, 0x04874834, 0xe5a220ab, 0xf7212ed6, 0xacf005cd, 0x78843090, 0xd89cdf62,
              0x29c4bddf)
DEFINE_NUMBER(curve_order, 0xffffffff, 0x00000000, 0xffffffff, 0xffffffff, 0xbce6faad, 0xa7179e84, 0xf3b9cac2,
              0xfc632551)
// 1 / n mod R
DEFINE_NUMBER(order_inverse, 0x9f2f99cc, 0x5629d7e3, 0xaf018813, 0x3a773909, 0xb736bbf7, 0x828b2d1b,
              0x332e3755, 0x11ff43b1)
DEFINE_NUMBER(scalar_one, 0x00000000, 0xffffffff, 0x00000000, 0x00000000, 0x43190552, 0x58e8617b, 0x0c46353d,
              0x039cdaaf)
DEFINE_NUMBER(scalar_r_squared, 0x66e12d94, 0xf3d95620, 0x2845b239, 0x2b6bec59, 0x4699799c, 0x49bd6fa6,
              0x83244c95, 0xbe79eea2)

FUNCTION Number field_add(Number a, Number b) { return reduce_once(number_add(a, b), field_prime()); }
FUNCTION Number field_twice(Number a) { return field_add(a, a); }

FUNCTION Number field_subtract(Number a, Number b) {
  const Extended difference = number_subtract(a, b);
  Number correction = field_prime();
  UNROLL for (int i = 0; i < 8; ++i) correction.word[i] &= difference.excess;
  return number_add(difference.value, correction).value;
}

FUNCTION Number field_negate(Number a) { return field_subtract(small_number(0), a); }

// (t + q * p) / 2^64, where q is the low 64 bits of t. As p = (2^64 - 2^32 + 1) * 2^192 + 2^96 - 1, this
// needs no multiplication. The result is below p + 2^192, so it fits.
FUNCTION Number field_reduction_step(Number t) {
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

// a * b / R. The low half reduces to at most p, and the high half is below p.
FUNCTION Number field_multiply(Number a, Number b) {
  Product product = number_multiply(a, b);
  UNROLL for (int step = 0; step < 4; ++step) product.low = field_reduction_step(product.low);
  return field_add(product.low, product.high);
}

FUNCTION Number field_square(Number a) { return field_multiply(a, a); }
FUNCTION Number field_from_plain(Number a) { return field_multiply(a, field_r_squared()); }

// a * b / R mod n, for b below n and any a. Subtracting the multiple of n that has the same low half as
// the product leaves the difference of the high halves.
FUNCTION Number scalar_multiply(Number a, Number b) {
  const Product product = number_multiply(a, b);
  const Number factor = number_multiply(product.low, order_inverse()).low;
  const Extended difference = number_subtract(product.high, number_multiply(factor, curve_order()).high);
  return choose(difference.excess != 0, number_add(difference.value, curve_order()).value, difference.value);
}

// Defines a^(modulus - 2), which is 1 / a. The top bit of either modulus is set.
#define DEFINE_INVERSE(name, multiply, modulus)                        \
  FUNCTION Number name(Number a) {                                     \
    Number exponent = number_subtract(modulus, small_number(2)).value; \
    Number power = a;                                                  \
    NO_UNROLL for (int bit = 254; bit >= 0; --bit) {                   \
      exponent = shifted_left(exponent);                               \
      power = multiply(power, power);                                  \
      if (exponent.word[7] >> 31 != 0) power = multiply(power, a);     \
    }                                                                  \
    return power;                                                      \
  }
DEFINE_INVERSE(field_inverse, field_multiply, field_prime())
DEFINE_INVERSE(scalar_inverse, scalar_multiply, curve_order())

#endif

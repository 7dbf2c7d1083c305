// The constants of NIST P-256 and brainpoolP256r1. `curve` is a constant in every kernel, so that each gets
// code for its own curve alone.
//
// A point (x, y) is worked on as (x * t^2, y * t^3), where t is 1 for P-256 and the Z of RFC 5639 for
// brainpool. Both curves then have the form y^2 = x^3 - 3x + b. R is 2^256.
#ifndef V2XAUTH_KERNELS_CURVES_H
#define V2XAUTH_KERNELS_CURVES_H

#ifndef __OPENCL_VERSION__
#include "gpu/kernels/number.h"
#endif

// Most significant word first, as the standards print them.
#define WORDS(w7, w6, w5, w4, w3, w2, w1, w0) w0, w1, w2, w3, w4, w5, w6, w7

#define DEFINE_CONSTANT(name, of_p256, of_brainpool) \
  FUNCTION Number name(u32 curve) {                  \
    const Number p256 = {{of_p256}};                 \
    const Number brainpool = {{of_brainpool}};       \
    return choose(curve == P256, p256, brainpool);   \
  }

DEFINE_CONSTANT(field_prime,
                WORDS(0xffffffff, 0x00000001, 0x00000000, 0x00000000, 0x00000000, 0xffffffff, 0xffffffff,
                      0xffffffff),
                WORDS(0xa9fb57db, 0xa1eea9bc, 0x3e660a90, 0x9d838d72, 0x6e3bf623, 0xd5262028, 0x2013481d,
                      0x1f6e5377))
// R mod p
DEFINE_CONSTANT(field_one,
                WORDS(0x00000000, 0xfffffffe, 0xffffffff, 0xffffffff, 0xffffffff, 0x00000000, 0x00000000,
                      0x00000001),
                WORDS(0x5604a824, 0x5e115643, 0xc199f56f, 0x627c728d, 0x91c409dc, 0x2ad9dfd7, 0xdfecb7e2,
                      0xe091ac89))
// b * R
DEFINE_CONSTANT(field_b,
                WORDS(0xdc30061d, 0x04874834, 0xe5a220ab, 0xf7212ed6, 0xacf005cd, 0x78843090, 0xd89cdf62,
                      0x29c4bddf),
                WORDS(0x1969294c, 0x24b0c673, 0xd36e5b31, 0x172a7c7a, 0x5378207c, 0xc1d93e3d, 0xec09f825,
                      0x3e842369))
// t^2 * R^2
DEFINE_CONSTANT(x_importer,
                WORDS(0x00000004, 0xfffffffd, 0xffffffff, 0xfffffffe, 0xfffffffb, 0xffffffff, 0x00000000,
                      0x00000003),
                WORDS(0x80ded632, 0x7a69ec58, 0xaa10a352, 0x41fca338, 0x68010a61, 0x3381d5fc, 0xf4d90f96,
                      0x5c5b8f5a))
// t^3 * R^2
DEFINE_CONSTANT(y_importer,
                WORDS(0x00000004, 0xfffffffd, 0xffffffff, 0xfffffffe, 0xfffffffb, 0xffffffff, 0x00000000,
                      0x00000003),
                WORDS(0x9ff2c3bf, 0xb060dccb, 0xfa150e96, 0x586eb3e2, 0x7b09c877, 0x318450a5, 0x326fd160,
                      0xc087cf26))
// 1 / t^3
DEFINE_CONSTANT(y_exporter,
                WORDS(0x00000000, 0x00000000, 0x00000000, 0x00000000, 0x00000000, 0x00000000, 0x00000000,
                      0x00000001),
                WORDS(0x042cc378, 0xeb15e51d, 0x6259ebb6, 0x5740955a, 0x838bc0bf, 0xdcec2274, 0x32a41879,
                      0x492006a2))

DEFINE_CONSTANT(curve_order,
                WORDS(0xffffffff, 0x00000000, 0xffffffff, 0xffffffff, 0xbce6faad, 0xa7179e84, 0xf3b9cac2,
                      0xfc632551),
                WORDS(0xa9fb57db, 0xa1eea9bc, 0x3e660a90, 0x9d838d71, 0x8c397aa3, 0xb561a6f7, 0x901e0e82,
                      0x974856a7))
// R mod n
DEFINE_CONSTANT(scalar_one,
                WORDS(0x00000000, 0xffffffff, 0x00000000, 0x00000000, 0x43190552, 0x58e8617b, 0x0c46353d,
                      0x039cdaaf),
                WORDS(0x5604a824, 0x5e115643, 0xc199f56f, 0x627c728e, 0x73c6855c, 0x4a9e5908, 0x6fe1f17d,
                      0x68b7a959))
// R^2 mod n
DEFINE_CONSTANT(scalar_r_squared,
                WORDS(0x66e12d94, 0xf3d95620, 0x2845b239, 0x2b6bec59, 0x4699799c, 0x49bd6fa6, 0x83244c95,
                      0xbe79eea2),
                WORDS(0x0b25f1b9, 0xc3236762, 0x9b7f25e7, 0x6c815cb0, 0xf35d176a, 0x1134e4a0, 0xe1d8d8de,
                      0x3312fca6))

// -1 / modulus mod 2^32
#define BRAINPOOL_PRIME_FACTOR 0xcefd89b9U
FUNCTION u32 order_factor(u32 curve) { return curve == P256 ? 0xee00bc4fU : 0xcbb40ee9U; }

#endif

// The data that the host and the kernels share.
#ifndef V2XAUTH_KERNELS_LAYOUT_H
#define V2XAUTH_KERNELS_LAYOUT_H

#ifndef __OPENCL_VERSION__
#include "gpu/kernels/platform.h"
#endif

enum {
  WORK_GROUP_SIZE = 64,
  // Row j of the table of P holds the odd multiples 1, 3, ..., 255 of 256^j * P.
  TABLE_ROWS = 32,
  TABLE_COLUMNS = 128,
  TABLE_ENTRIES = TABLE_ROWS * TABLE_COLUMNS,
  GENERATOR_TABLE = 0,
  // A first-seen key gets the odd multiples 1, 3, ..., 15.
  FIRST_SEEN_MULTIPLES = 8,
  SIGNATURES_PER_INVERSION = 8,
  // An answer is the job's tag plus one of these, so stale or unwritten memory is never taken for one.
  ANSWER_INVALID = 1,
  ANSWER_VALID = 2,
  TAG_STEP = 4
};

// Least significant word first.
typedef struct __attribute__((aligned(16))) {
  u32 word[8];
} Number;

// Coordinates are in Montgomery form and fully reduced. An Affine is never the point at infinity.
typedef struct {
  Number x, y;
} Affine;

// The point (x / z^2, y / z^3), or infinity if z is zero.
typedef struct {
  Number x, y, z;
} Jacobian;

// Plain numbers, any of which may be out of range.
typedef struct {
  Number key_x, key_y, digest, r, s;
  u32 table;
  u32 tag;
  u32 padding[2];
} Job;

// u1 = digest / s and u2 = r / s, each recoded as odd digits.
typedef struct {
  Number generator_digits, key_digits;
  u32 generator_negated, key_negated;
  u32 in_range;
  u32 tag;
} Scalars;

// Every kernel takes the same parameters, and works on `count` jobs from `first` on.
#define KERNEL_PARAMETERS                                                                      \
  GLOBAL const Job *jobs, GLOBAL Scalars *scalars, GLOBAL u32 *answers, GLOBAL Affine *tables, \
      GLOBAL Jacobian *scratch, u32 first, u32 count

#endif

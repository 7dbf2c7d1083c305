// The data that the host and the kernels share.
#ifndef V2XAUTH_KERNELS_LAYOUT_H
#define V2XAUTH_KERNELS_LAYOUT_H

#ifndef __OPENCL_VERSION__
#include "gpu/kernels/platform.h"
#endif

enum {
  WORK_GROUP_SIZE = 64,
  // Jobs are stored in blocks, with one job for each thread of a warp.
  BLOCK_JOBS = 32,

  // A curve's number is also the index of its generator's table.
  P256 = 0,
  BRAINPOOL = 1,
  CURVE_COUNT = 2,

  KEY_WHOLE = 0,
  KEY_EVEN_Y = 1,
  KEY_ODD_Y = 2,
  // An `issuer_form` with this value means that the job's own key is explicit.
  NO_ISSUER = KEY_WHOLE,
  // Row j of the table of P holds the odd multiples 1, 3, ..., 255 of 256^j * P.
  TABLE_ROWS = 32,
  TABLE_COLUMNS = 128,
  TABLE_ENTRIES = TABLE_ROWS * TABLE_COLUMNS,
  // A first-seen key gets the odd multiples 1, 3, ..., 15.
  FIRST_SEEN_MULTIPLES = 8,
  SIGNATURES_PER_INVERSION = 8,
  // An answer is the job's tag plus one of these, so stale or unwritten memory is never taken for one.
  ANSWER_INVALID = 1,
  ANSWER_VALID = 2,
  ANSWER_BAD_KEY = 3,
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

// One number from each job of a block, stored word by word so that a warp's reads are coalesced.
typedef struct {
  u32 word[8][BLOCK_JOBS];
} Numbers;

// Plain numbers, any of which may be out of range. A key that has a table is named by `table` alone.
typedef struct {
  Numbers digest, r, s;
  u32 table[BLOCK_JOBS];
  u32 tag[BLOCK_JOBS];
  // If any job needs its key, where the KeyBlock starts, in words from the start of all the blocks.
  u32 key_block;
  u32 padding[BLOCK_JOBS - 1];
} JobBlock;

// The keys of a JobBlock. These follow the JobBlocks in their buffer. An implicit key is factor * key +
// issuer.
typedef struct {
  Numbers key_x, key_y, issuer_x, factor;
  u32 key_form[BLOCK_JOBS], issuer_form[BLOCK_JOBS];
} KeyBlock;

// The results of prepare_scalars and prepare_keys, which the other kernels read.
typedef struct {
  // u1 = digest / s and u2 = r / s, each recoded as odd digits.
  Numbers generator_digits, key_digits;
  // The job's tag, plus 1 if r and s are in range.
  u32 scalars_tag[BLOCK_JOBS];
  // A key without a table, as a Jacobian. It is infinity if the key is bad.
  Numbers key_x, key_y, key_z;
  u32 key_tag[BLOCK_JOBS];
} PreparedBlock;

// Field `name` of job i.
#define OF_JOB(blocks, i, name) (blocks)[(i) / BLOCK_JOBS].name[(i) % BLOCK_JOBS]
#define LOAD(blocks, i, name) load_number(&(blocks)[(i) / BLOCK_JOBS].name, (i) % BLOCK_JOBS)
#define STORE(blocks, i, name, value) store_number(&(blocks)[(i) / BLOCK_JOBS].name, (i) % BLOCK_JOBS, value)

FUNCTION Number load_number(GLOBAL const Numbers* numbers, u32 lane) {
  Number number;
  UNROLL for (int i = 0; i < 8; ++i) number.word[i] = numbers->word[i][lane];
  return number;
}

FUNCTION void store_number(GLOBAL Numbers* numbers, u32 lane, Number number) {
  UNROLL for (int i = 0; i < 8; ++i) numbers->word[i][lane] = number.word[i];
}

// Every kernel takes the same parameters, and works on `count` jobs from `first` on.
#define KERNEL_PARAMETERS                                                                                  \
  GLOBAL const JobBlock *jobs, GLOBAL PreparedBlock *prepared, GLOBAL u32 *answers, GLOBAL Affine *tables, \
      GLOBAL Jacobian *scratch, u32 first, u32 count

#endif

// ECDSA verification on NIST P-256: x(u1 * G + u2 * Q) mod n = r. prepare_scalars runs first, and then one
// of the two verifying kernels for each job.
#ifndef V2XAUTH_KERNELS_P256_VERIFY_H
#define V2XAUTH_KERNELS_P256_VERIFY_H

#ifndef __OPENCL_VERSION__
#include "gpu/kernels/p256_point.h"
#endif

// A scalar is a sum of odd digits, so that none is zero and all work items do the same work. An odd u is
// the sum of (2 * b_j - (2^w - 1)) * 2^(w * j), where the b_j are the plain w-bit digits of
// (u + 2^256 - 1) / 2. An even scalar is written as -(n - scalar).
FUNCTION bool is_even(Number scalar) { return (scalar.word[0] & 1) == 0; }

FUNCTION Number odd_digits(Number scalar) {
  Number u = choose(is_even(scalar), number_subtract(curve_order(), scalar).value, scalar);
  UNROLL for (int i = 0; i < 7; ++i) u.word[i] = u.word[i] >> 1 | u.word[i + 1] << 31;
  u.word[7] = u.word[7] >> 1 | 0x80000000U;
  return u;
}

typedef struct {
  u32 column;  // The magnitude is 2 * column + 1.
  bool negative;
} Digit;

// The digits stay in global memory, because registers cannot be indexed. The width divides 32.
FUNCTION Digit digit_at(GLOBAL const Number* digits, u32 negated, u32 index, u32 width) {
  const u32 plain = digits->word[index * width / 32] >> (index * width % 32);
  const u32 positive = plain >> (width - 1) & 1;
  Digit digit;
  digit.column = (plain ^ (positive - 1)) & ((1U << (width - 1)) - 1);
  digit.negative = positive == negated;
  return digit;
}

FUNCTION Jacobian add_table_multiple(Jacobian sum, GLOBAL const Affine* table, GLOBAL const Number* digits,
                                     u32 negated) {
  NO_UNROLL for (u32 row = 0; row < TABLE_ROWS; ++row) {
    const Digit digit = digit_at(digits, negated, row, 8);
    Affine entry = table[row * TABLE_COLUMNS + digit.column];
    entry.y = choose(digit.negative, field_negate(entry.y), entry.y);
    sum = point_add_affine(sum, entry);
  }
  return sum;
}

// Writes 1, 3, 5, ... times a finite point, `stride` places apart.
FUNCTION void write_odd_multiples(Jacobian point, GLOBAL Jacobian* out, u32 how_many, u32 stride) {
  const Jacobian twice = point_double(point);
  out[0] = point;
  NO_UNROLL for (u32 i = 1; i < how_many; ++i) {
    point = point_add(point, twice);
    out[i * stride] = point;
  }
}

FUNCTION bool is_valid_scalar(Number a) { return !is_zero(a) && is_less(a, curve_order()); }

// A refused s is replaced by 1, so that it cannot spoil the shared inversion.
FUNCTION Number invertible_s(GLOBAL const Job* job) {
  return scalar_multiply(choose(is_valid_scalar(job->s), job->s, small_number(1)), scalar_r_squared());
}

// Given the key's share of the sum, adds that of G and answers.
FUNCTION u32 finish_verifying(Jacobian sum, GLOBAL const Job* job, GLOBAL const Scalars* own,
                              GLOBAL const Affine* tables) {
  sum = add_table_multiple(sum, tables + GENERATOR_TABLE * TABLE_ENTRIES, &own->generator_digits,
                           own->generator_negated);
  return own->tag + (own->in_range != 0 && x_matches(sum, job->r) ? ANSWER_VALID : ANSWER_INVALID);
}

// One work item for each SIGNATURES_PER_INVERSION jobs.
KERNEL prepare_scalars(KERNEL_PARAMETERS) {
  const u32 skipped = WORK_ITEM * SIGNATURES_PER_INVERSION;
  if (skipped >= count) return;
  const u32 begin = first + skipped;
  const u32 end =
      count - skipped < SIGNATURES_PER_INVERSION ? first + count : begin + SIGNATURES_PER_INVERSION;

  Number product = scalar_one();
  NO_UNROLL for (u32 i = begin; i < end; ++i) {
    scalars[i].key_digits = product;  // Of the s before this one, kept here until the way back.
    product = scalar_multiply(product, invertible_s(jobs + i));
  }
  Number inverse = scalar_inverse(product);
  NO_UNROLL for (u32 i = end; i-- > begin;) {
    const Number s_inverse = scalar_multiply(inverse, scalars[i].key_digits);
    inverse = scalar_multiply(inverse, invertible_s(jobs + i));
    // A plain number times an element is a plain number.
    const Number u1 = scalar_multiply(jobs[i].digest, s_inverse);
    const Number u2 = scalar_multiply(jobs[i].r, s_inverse);
    scalars[i].generator_digits = odd_digits(u1);
    scalars[i].generator_negated = is_even(u1) ? 1 : 0;
    scalars[i].key_digits = odd_digits(u2);
    scalars[i].key_negated = is_even(u2) ? 1 : 0;
    scalars[i].in_range = is_valid_scalar(jobs[i].r) && is_valid_scalar(jobs[i].s) ? 1 : 0;
    scalars[i].tag = jobs[i].tag;
  }
}

// One work item for each job, whose key has a table: 64 additions and no doubling.
KERNEL verify_known(KERNEL_PARAMETERS) {
  if (WORK_ITEM >= count) return;
  const u32 i = first + WORK_ITEM;
  const Jacobian sum = add_table_multiple(infinity(), tables + (u64)jobs[i].table * TABLE_ENTRIES,
                                          &scalars[i].key_digits, scalars[i].key_negated);
  answers[i] = finish_verifying(sum, jobs + i, scalars + i, tables);
}

// One work item for each job. Needs FIRST_SEEN_MULTIPLES points of scratch for each.
KERNEL verify_first_seen(KERNEL_PARAMETERS) {
  if (WORK_ITEM >= count) return;
  const u32 i = first + WORK_ITEM;
  const Jacobian key = point_from_key(jobs[i].key_x, jobs[i].key_y);
  if (is_zero(key.z)) {
    answers[i] = scalars[i].tag + ANSWER_INVALID;
    return;
  }
  GLOBAL Jacobian* const multiples = scratch + WORK_ITEM;
  write_odd_multiples(key, multiples, FIRST_SEEN_MULTIPLES, count);

  Jacobian sum = infinity();
  NO_UNROLL for (u32 index = 64; index-- > 0;) {
    NO_UNROLL for (int bit = 0; bit < 4; ++bit) sum = point_double(sum);
    const Digit digit = digit_at(&scalars[i].key_digits, scalars[i].key_negated, index, 4);
    Jacobian multiple = multiples[digit.column * count];
    multiple.y = choose(digit.negative, field_negate(multiple.y), multiple.y);
    sum = point_add(sum, multiple);
  }
  answers[i] = finish_verifying(sum, jobs + i, scalars + i, tables);
}

// TABLE_ROWS work items for each job, of which only the key and the table count. Needs TABLE_ENTRIES
// points of scratch for each job, and gives an answer for each row.
KERNEL build_tables(KERNEL_PARAMETERS) {
  if (WORK_ITEM >= count * TABLE_ROWS) return;
  GLOBAL const Job* const job = jobs + first + WORK_ITEM / TABLE_ROWS;
  const u32 row = WORK_ITEM % TABLE_ROWS;
  GLOBAL Affine* const entries = tables + (u64)job->table * TABLE_ENTRIES + row * TABLE_COLUMNS;
  GLOBAL Jacobian* const multiples = scratch + WORK_ITEM;
  const u32 stride = count * TABLE_ROWS;

  Jacobian base = point_from_key(job->key_x, job->key_y);
  if (is_zero(base.z)) {
    answers[WORK_ITEM] = job->tag + ANSWER_INVALID;
    return;
  }
  NO_UNROLL for (u32 bit = 0; bit < 8 * row; ++bit) base = point_double(base);
  write_odd_multiples(base, multiples, TABLE_COLUMNS, stride);

  Number product = field_one();
  NO_UNROLL for (u32 column = 0; column < TABLE_COLUMNS; ++column) {
    entries[column].x = product;  // Of the z before this one, kept here until the way back.
    product = field_multiply(product, multiples[column * stride].z);
  }
  Number inverse = field_inverse(product);
  NO_UNROLL for (u32 column = TABLE_COLUMNS; column-- > 0;) {
    const Jacobian multiple = multiples[column * stride];
    entries[column] = scaled(multiple.x, multiple.y, field_multiply(inverse, entries[column].x));
    inverse = field_multiply(inverse, multiple.z);
  }
  answers[WORK_ITEM] = job->tag + ANSWER_VALID;
}

#endif

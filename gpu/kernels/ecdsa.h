// ECDSA verification: x(u1 * G + u2 * Q) mod n = r. Every job passes through prepare_scalars. Then comes
// verify_known if its key has a table, and otherwise prepare_keys and verify_first_seen.
#ifndef V2XAUTH_KERNELS_ECDSA_H
#define V2XAUTH_KERNELS_ECDSA_H

#ifndef __OPENCL_VERSION__
#include "gpu/kernels/point.h"
#endif

// A scalar is a sum of odd digits, so that none is zero and all work items do the same work. An odd u is
// the sum of (2 * b_j - (2^w - 1)) * 2^(w * j), where the b_j are the plain w-bit digits of
// (u + 2^256 - 1) / 2. An even scalar is written as -(n - scalar), by inverting those bits.
FUNCTION Number odd_digits(u32 curve, Number scalar) {
  const u32 negated = (scalar.word[0] & 1) - 1;
  Number u = choose(negated != 0, number_subtract(curve_order(curve), scalar).value, scalar);
  UNROLL for (int i = 0; i < 7; ++i) u.word[i] = (u.word[i] >> 1 | u.word[i + 1] << 31) ^ negated;
  u.word[7] = (u.word[7] >> 1 | 0x80000000U) ^ negated;
  return u;
}

typedef struct {
  u32 column;  // The magnitude is 2 * column + 1.
  bool negative;
} Digit;

// Reads a digit of job i. Digits stay in global memory, as registers cannot be indexed. `width` divides 32.
FUNCTION Digit digit_at(GLOBAL const Numbers* digits, u32 i, u32 index, u32 width) {
  const u32 plain = digits->word[index * width / 32][i % BLOCK_JOBS] >> (index * width % 32);
  const u32 positive = plain >> (width - 1) & 1;
  Digit digit;
  digit.column = (plain ^ (positive - 1)) & ((1U << (width - 1)) - 1);
  digit.negative = positive == 0;
  return digit;
}

// Writes 1, 3, 5, ... times a finite point, `stride` places apart.
FUNCTION void write_odd_multiples(u32 curve, Jacobian point, GLOBAL Jacobian* out, u32 how_many, u32 stride) {
  const Jacobian twice = point_double(curve, point);
  out[0] = point;
  NO_UNROLL for (u32 i = 1; i < how_many; ++i) {
    point = point_add(curve, point, twice);
    out[i * stride] = point;
  }
}

FUNCTION bool is_valid_scalar(u32 curve, Number a) { return !is_zero(a) && is_less(a, curve_order(curve)); }

// An out-of-range s is replaced by 1, so that it cannot spoil the shared inversion.
FUNCTION Number invertible_s(u32 curve, Number s) {
  return scalar_multiply(curve, choose(is_valid_scalar(curve, s), s, small_number(1)),
                         scalar_r_squared(curve));
}

// Returns R^2 / a mod n, which for a in Montgomery form is its inverse in that form. `a` must be from 1 to n
// - 1.
//
// This is the binary extended Euclidean algorithm. A step has no product, and makes a * b at most half as
// large, so 512 steps suffice. Invariants: b is odd, and u * a0 = a * R^2 and v * a0 = b * R^2 mod n, for the
// first a0.
FUNCTION Number scalar_inverse(u32 curve, Number a) {
  const Number order = curve_order(curve);
  Number b = order;
  Number u = scalar_r_squared(curve);
  Number v = small_number(0);
  NO_UNROLL for (int step = 0; step < 512 && !is_zero(a); ++step) {
    const u32 if_odd = 0 - (a.word[0] & 1);
    const bool swaps = if_odd != 0 && is_less(a, b);
    const Number minuend = choose(swaps, b, a);
    const Number its_factor = choose(swaps, v, u);
    b = choose(swaps, a, b);
    v = choose(swaps, u, v);

    a = halved(number_subtract(minuend, masked(b, if_odd)));
    u = subtract_modulo(its_factor, masked(v, if_odd), order);
    u = halved(number_add(u, masked(order, 0 - (u.word[0] & 1))));
  }
  return v;
}

// Adds to `sum` the table entries of job i from `first_term` on: the key's rows, and then those of G.
FUNCTION u32 finish_verifying(u32 curve, Jacobian sum, u32 first_term, GLOBAL const JobBlock* jobs,
                              GLOBAL const PreparedBlock* prepared, GLOBAL const Affine* tables, u32 i) {
  GLOBAL const PreparedBlock* const own = prepared + i / BLOCK_JOBS;
  const u32 key_table = OF_JOB(jobs, i, table);
  NO_UNROLL for (u32 term = first_term; term < 2 * TABLE_ROWS; ++term) {
    const bool of_key = term < TABLE_ROWS;
    const u32 row = term % TABLE_ROWS;
    const Digit digit = digit_at(of_key ? &own->key_digits : &own->generator_digits, i, row, 8);
    Affine entry =
        tables[(u64)(of_key ? key_table : curve) * TABLE_ENTRIES + row * TABLE_COLUMNS + digit.column];
    entry.y = choose(digit.negative, field_negate(curve, entry.y), entry.y);
    sum = point_add_affine(curve, sum, entry);
  }
  // The tag is read from the prepared scalars, so an answer also proves that they belong to this launch.
  const u32 tag = OF_JOB(prepared, i, scalars_tag);
  const bool is_valid = (tag & 1) != 0 && x_matches(curve, sum, LOAD(jobs, i, r));
  return (tag & ~1U) + (is_valid ? ANSWER_VALID : ANSWER_INVALID);
}

FUNCTION Jacobian prepared_key(GLOBAL const PreparedBlock* prepared, u32 i) {
  return make_point(LOAD(prepared, i, key_x), LOAD(prepared, i, key_y), LOAD(prepared, i, key_z));
}

// One work item for each SIGNATURES_PER_INVERSION jobs. Neighbouring items take neighbouring jobs.
FUNCTION void prepare_scalars(u32 curve, KERNEL_PARAMETERS) {
  const u32 stride = (count + SIGNATURES_PER_INVERSION - 1) / SIGNATURES_PER_INVERSION;
  if (WORK_ITEM >= stride) return;
  Number product = scalar_one(curve);
  u32 offset = WORK_ITEM;
  NO_UNROLL for (; offset < count; offset += stride) {
    const u32 i = first + offset;
    STORE(prepared, i, key_digits, product);  // The product of the earlier s, parked for the second loop.
    product = scalar_multiply(curve, product, invertible_s(curve, LOAD(jobs, i, s)));
  }
  Number inverse = scalar_inverse(curve, product);
  NO_UNROLL while (offset != WORK_ITEM) {
    offset -= stride;
    const u32 i = first + offset;
    const Number r = LOAD(jobs, i, r);
    const Number s = LOAD(jobs, i, s);
    const Number s_inverse = scalar_multiply(curve, inverse, LOAD(prepared, i, key_digits));
    inverse = scalar_multiply(curve, inverse, invertible_s(curve, s));
    // The Montgomery product of a plain number and one in Montgomery form is plain.
    STORE(prepared, i, generator_digits,
          odd_digits(curve, scalar_multiply(curve, LOAD(jobs, i, digest), s_inverse)));
    STORE(prepared, i, key_digits, odd_digits(curve, scalar_multiply(curve, r, s_inverse)));
    const bool in_range = is_valid_scalar(curve, r) && is_valid_scalar(curve, s);
    OF_JOB(prepared, i, scalars_tag) = OF_JOB(jobs, i, tag) + (in_range ? 1 : 0);
  }
}

// One work item for each job. It checks or decompresses the key, and reconstructs one that is implicit.
FUNCTION void prepare_keys(u32 curve, KERNEL_PARAMETERS) {
  if (WORK_ITEM >= count) return;
  const u32 i = first + WORK_ITEM;
  GLOBAL const KeyBlock* const keys =
      (GLOBAL const KeyBlock*)((GLOBAL const u32*)jobs + jobs[i / BLOCK_JOBS].key_block);
  const u32 lane = i % BLOCK_JOBS;
  const u32 issuer_form = keys->issuer_form[lane];
  Jacobian key = infinity();
  // Turn 0 multiplies the key's own point by the factor, and turn 1 adds the issuer's point.
  NO_UNROLL for (u32 turn = 0; turn < 2; ++turn) {
    const Jacobian point = point_from_key(
        curve, choose(turn == 0, load_number(&keys->key_x, lane), load_number(&keys->issuer_x, lane)),
        load_number(&keys->key_y, lane), turn == 0 ? keys->key_form[lane] : issuer_form);
    if (issuer_form == NO_ISSUER || is_zero(point.z)) {
      key = point;
      break;
    }
    Affine addend;
    addend.x = point.x;
    addend.y = point.y;
    Number bits = load_number(&keys->factor, lane);
    NO_UNROLL for (u32 steps = turn == 0 ? 256 : 1; steps > 0; --steps) {
      if (turn == 0) key = point_double(curve, key);
      if (turn != 0 || bits.word[7] >> 31 != 0) key = point_add_affine(curve, key, addend);
      bits = shifted_left(bits);
    }
  }
  STORE(prepared, i, key_x, key.x);
  STORE(prepared, i, key_y, key.y);
  STORE(prepared, i, key_z, key.z);
  OF_JOB(prepared, i, key_tag) = OF_JOB(jobs, i, tag);
}

// One work item for each job, whose key has a table: 64 additions and no doubling.
FUNCTION void verify_known(u32 curve, KERNEL_PARAMETERS) {
  if (WORK_ITEM >= count) return;
  answers[first + WORK_ITEM] =
      finish_verifying(curve, infinity(), 0, jobs, prepared, tables, first + WORK_ITEM);
}

// One work item for each job. Needs FIRST_SEEN_MULTIPLES points of scratch for each.
FUNCTION void verify_first_seen(u32 curve, KERNEL_PARAMETERS) {
  const u32 i = first + WORK_ITEM;
  if (WORK_ITEM >= count || OF_JOB(prepared, i, key_tag) != OF_JOB(jobs, i, tag)) return;
  const Jacobian key = prepared_key(prepared, i);
  if (is_zero(key.z)) {
    answers[i] = OF_JOB(jobs, i, tag) + ANSWER_BAD_KEY;
    return;
  }
  GLOBAL Jacobian* const multiples = scratch + WORK_ITEM;
  write_odd_multiples(curve, key, multiples, FIRST_SEEN_MULTIPLES, count);

  Jacobian sum = infinity();
  NO_UNROLL for (u32 index = 64; index-- > 0;) {
    NO_UNROLL for (int bit = 0; bit < 4; ++bit) sum = point_double(curve, sum);
    const Digit digit = digit_at(&prepared[i / BLOCK_JOBS].key_digits, i, index, 4);
    Jacobian multiple = multiples[digit.column * count];
    multiple.y = choose(digit.negative, field_negate(curve, multiple.y), multiple.y);
    sum = point_add(curve, sum, multiple);
  }
  answers[i] = finish_verifying(curve, sum, TABLE_ROWS, jobs, prepared, tables, i);
}

// Runs after prepare_keys, with TABLE_ROWS work items for each job. Only a job's key, table and tag are used.
// Needs TABLE_ENTRIES points of scratch for each job, and gives an answer for each row.
FUNCTION void build_tables(u32 curve, KERNEL_PARAMETERS) {
  if (WORK_ITEM >= count * TABLE_ROWS) return;
  const u32 i = first + WORK_ITEM / TABLE_ROWS;
  const u32 row = WORK_ITEM % TABLE_ROWS;
  GLOBAL Affine* const entries = tables + (u64)OF_JOB(jobs, i, table) * TABLE_ENTRIES + row * TABLE_COLUMNS;
  GLOBAL Jacobian* const multiples = scratch + WORK_ITEM;
  GLOBAL u32* const answer = answers + i * TABLE_ROWS + row;
  const u32 stride = count * TABLE_ROWS;

  Jacobian base = prepared_key(prepared, i);
  if (is_zero(base.z)) {
    *answer = OF_JOB(prepared, i, key_tag) + ANSWER_BAD_KEY;
    return;
  }
  NO_UNROLL for (u32 bit = 0; bit < 8 * row; ++bit) base = point_double(curve, base);
  write_odd_multiples(curve, base, multiples, TABLE_COLUMNS, stride);

  Number product = field_one(curve);
  NO_UNROLL for (u32 column = 0; column < TABLE_COLUMNS; ++column) {
    entries[column].x = product;  // The product of the earlier z, parked here for the second loop.
    product = field_multiply(curve, product, multiples[column * stride].z);
  }
  Number inverse = field_inverse(curve, product);
  NO_UNROLL for (u32 column = TABLE_COLUMNS; column-- > 0;) {
    const Jacobian multiple = multiples[column * stride];
    entries[column] =
        scaled(curve, multiple.x, multiple.y, field_multiply(curve, inverse, entries[column].x));
    inverse = field_multiply(curve, inverse, multiple.z);
  }
  *answer = OF_JOB(prepared, i, key_tag) + ANSWER_VALID;
}

#define DEFINE_KERNELS(kind, step)                                           \
  kind p256_##step(KERNEL_PARAMETERS) {                                      \
    step(P256, jobs, prepared, answers, tables, scratch, first, count);      \
  }                                                                          \
  kind brainpool_##step(KERNEL_PARAMETERS) {                                 \
    step(BRAINPOOL, jobs, prepared, answers, tables, scratch, first, count); \
  }

DEFINE_KERNELS(KERNEL, prepare_scalars)
DEFINE_KERNELS(ROOMY_KERNEL, prepare_keys)
DEFINE_KERNELS(KERNEL, verify_known)
DEFINE_KERNELS(KERNEL, verify_first_seen)
DEFINE_KERNELS(KERNEL, build_tables)

#endif

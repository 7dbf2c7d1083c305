// The group law of y^2 = x^3 - 3x + b, correct for every input.
#ifndef V2XAUTH_KERNELS_POINT_H
#define V2XAUTH_KERNELS_POINT_H

#ifndef __OPENCL_VERSION__
#include "gpu/kernels/field.h"
#endif

FUNCTION Jacobian make_point(Number x, Number y, Number z) {
  Jacobian point;
  point.x = x;
  point.y = y;
  point.z = z;
  return point;
}

FUNCTION Jacobian infinity() { return make_point(small_number(0), small_number(0), small_number(0)); }

// Returns infinity if the curve has no such point. The coordinates are plain. Only KEY_WHOLE has a y.
FUNCTION Jacobian point_from_key(u32 curve, Number plain_x, Number plain_y, u32 form) {
  if (!is_less(plain_x, field_prime(curve)) || !is_less(plain_y, field_prime(curve))) return infinity();
  const Number x = field_multiply(curve, plain_x, x_importer(curve));
  const Number cube = field_multiply(curve, field_square(curve, x), x);
  const Number y_squared = field_add(
      curve, field_subtract(curve, cube, field_add(curve, field_twice(curve, x), x)), field_b(curve));
  Number y;
  if (form == KEY_WHOLE) {
    y = field_multiply(curve, plain_y, y_importer(curve));
  } else {
    y = root_candidate(curve, y_squared);
    const bool is_odd = (field_multiply(curve, y, y_exporter(curve)).word[0] & 1) != 0;
    y = choose(is_odd == (form == KEY_ODD_Y), y, field_negate(curve, y));
  }
  return are_equal(field_square(curve, y), y_squared) ? make_point(x, y, field_one(curve)) : infinity();
}

FUNCTION Jacobian point_double(u32 curve, Jacobian p) {
  const Number z_squared = field_square(curve, p.z);
  const Number third_of_slope =
      field_multiply(curve, field_subtract(curve, p.x, z_squared), field_add(curve, p.x, z_squared));
  const Number slope = field_add(curve, field_twice(curve, third_of_slope), third_of_slope);
  const Number two_y_squared = field_twice(curve, field_square(curve, p.y));
  const Number scaled_x = field_twice(curve, field_multiply(curve, p.x, two_y_squared));
  const Number x = field_subtract(curve, field_square(curve, slope), field_twice(curve, scaled_x));
  const Number scaled_y = field_twice(curve, field_square(curve, two_y_squared));
  return make_point(
      x, field_subtract(curve, field_multiply(curve, slope, field_subtract(curve, scaled_x, x)), scaled_y),
      field_twice(curve, field_multiply(curve, p.y, p.z)));
}

// p + (other_x, other_y, p.z), for a finite p. For opposite points `run` is zero, which gives infinity.
FUNCTION Jacobian add_with_same_z(u32 curve, Jacobian p, Number other_x, Number other_y) {
  const Number run = field_subtract(curve, other_x, p.x);
  const Number rise = field_subtract(curve, other_y, p.y);
  if (is_zero(run) && is_zero(rise)) return point_double(curve, p);
  const Number run_squared = field_square(curve, run);
  const Number run_cubed = field_multiply(curve, run_squared, run);
  const Number scaled_x = field_multiply(curve, p.x, run_squared);
  const Number x = field_subtract(curve, field_subtract(curve, field_square(curve, rise), run_cubed),
                                  field_twice(curve, scaled_x));
  const Number scaled_y = field_multiply(curve, p.y, run_cubed);
  return make_point(
      x, field_subtract(curve, field_multiply(curve, rise, field_subtract(curve, scaled_x, x)), scaled_y),
      field_multiply(curve, p.z, run));
}

// (x * z^2, y * z^3)
FUNCTION Affine scaled(u32 curve, Number x, Number y, Number z) {
  const Number z_squared = field_square(curve, z);
  Affine result;
  result.x = field_multiply(curve, x, z_squared);
  result.y = field_multiply(curve, y, field_multiply(curve, z_squared, z));
  return result;
}

FUNCTION Jacobian point_add_affine(u32 curve, Jacobian p, Affine q) {
  if (is_zero(p.z)) return make_point(q.x, q.y, field_one(curve));
  const Affine other = scaled(curve, q.x, q.y, p.z);
  return add_with_same_z(curve, p, other.x, other.y);
}

// q must not be infinity.
FUNCTION Jacobian point_add(u32 curve, Jacobian p, Jacobian q) {
  if (is_zero(p.z)) return q;
  const Affine own = scaled(curve, p.x, p.y, q.z);
  const Affine other = scaled(curve, q.x, q.y, p.z);
  return add_with_same_z(curve, make_point(own.x, own.y, field_multiply(curve, p.z, q.z)), other.x, other.y);
}

// Whether x(p) mod n is r, a plain number below n. As n < p < 2n, x can be r or r + n.
FUNCTION bool x_matches(u32 curve, Jacobian p, Number r) {
  if (is_zero(p.z)) return false;
  const Number z_squared =
      field_multiply(curve, field_square(curve, p.z), x_importer(curve));  // x_importer converts the plain r.
  if (are_equal(field_multiply(curve, r, z_squared), p.x)) return true;
  const Extended wrapped = number_add(r, curve_order(curve));
  return wrapped.excess == 0 && is_less(wrapped.value, field_prime(curve)) &&
         are_equal(field_multiply(curve, wrapped.value, z_squared), p.x);
}

#endif

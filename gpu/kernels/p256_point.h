// The group law of NIST P-256, y^2 = x^3 - 3x + b, right for every input.
#ifndef V2XAUTH_KERNELS_P256_POINT_H
#define V2XAUTH_KERNELS_P256_POINT_H

#ifndef __OPENCL_VERSION__
#include "gpu/kernels/p256_field.h"
#endif

FUNCTION Jacobian make_point(Number x, Number y, Number z) {
  Jacobian point;
  point.x = x;
  point.y = y;
  point.z = z;
  return point;
}

FUNCTION Jacobian infinity() { return make_point(small_number(0), small_number(0), small_number(0)); }

// Infinity if the plain coordinates are not those of a point on the curve.
FUNCTION Jacobian point_from_key(Number plain_x, Number plain_y) {
  if (!is_less(plain_x, field_prime()) || !is_less(plain_y, field_prime())) return infinity();
  const Number x = field_from_plain(plain_x);
  const Number y = field_from_plain(plain_y);
  const Number cube_less_3x =
      field_subtract(field_multiply(field_square(x), x), field_add(field_twice(x), x));
  if (!are_equal(field_square(y), field_add(cube_less_3x, field_b()))) return infinity();
  return make_point(x, y, field_one());
}

FUNCTION Jacobian point_double(Jacobian p) {
  const Number z_squared = field_square(p.z);
  const Number third_of_slope = field_multiply(field_subtract(p.x, z_squared), field_add(p.x, z_squared));
  const Number slope = field_add(field_twice(third_of_slope), third_of_slope);
  const Number two_y_squared = field_twice(field_square(p.y));
  const Number scaled_x = field_twice(field_multiply(p.x, two_y_squared));
  const Number x = field_subtract(field_square(slope), field_twice(scaled_x));
  const Number scaled_y = field_twice(field_square(two_y_squared));
  return make_point(x, field_subtract(field_multiply(slope, field_subtract(scaled_x, x)), scaled_y),
                    field_twice(field_multiply(p.y, p.z)));
}

// p + (other_x, other_y, p.z), for a finite p. Opposite points have no run, and so give infinity.
FUNCTION Jacobian add_with_same_z(Jacobian p, Number other_x, Number other_y) {
  const Number run = field_subtract(other_x, p.x);
  const Number rise = field_subtract(other_y, p.y);
  if (is_zero(run) && is_zero(rise)) return point_double(p);
  const Number run_squared = field_square(run);
  const Number run_cubed = field_multiply(run_squared, run);
  const Number scaled_x = field_multiply(p.x, run_squared);
  const Number x = field_subtract(field_subtract(field_square(rise), run_cubed), field_twice(scaled_x));
  const Number scaled_y = field_multiply(p.y, run_cubed);
  return make_point(x, field_subtract(field_multiply(rise, field_subtract(scaled_x, x)), scaled_y),
                    field_multiply(p.z, run));
}

// (x * z^2, y * z^3)
FUNCTION Affine scaled(Number x, Number y, Number z) {
  const Number z_squared = field_square(z);
  Affine result;
  result.x = field_multiply(x, z_squared);
  result.y = field_multiply(y, field_multiply(z_squared, z));
  return result;
}

FUNCTION Jacobian point_add_affine(Jacobian p, Affine q) {
  if (is_zero(p.z)) return make_point(q.x, q.y, field_one());
  const Affine other = scaled(q.x, q.y, p.z);
  return add_with_same_z(p, other.x, other.y);
}

// For a finite q.
FUNCTION Jacobian point_add(Jacobian p, Jacobian q) {
  if (is_zero(p.z)) return q;
  const Affine own = scaled(p.x, p.y, q.z);
  const Affine other = scaled(q.x, q.y, p.z);
  return add_with_same_z(make_point(own.x, own.y, field_multiply(p.z, q.z)), other.x, other.y);
}

// Whether x(p) mod n is r, a plain number below n. As n < p < 2n, x can be r or r + n.
FUNCTION bool x_matches(Jacobian p, Number r) {
  if (is_zero(p.z)) return false;
  const Number z_squared = field_from_plain(field_square(p.z));  // The extra R pays for r being plain.
  if (are_equal(field_multiply(r, z_squared), p.x)) return true;
  const Extended wrapped = number_add(r, curve_order());
  return wrapped.excess == 0 && is_less(wrapped.value, field_prime()) &&
         are_equal(field_multiply(wrapped.value, z_squared), p.x);
}

#endif

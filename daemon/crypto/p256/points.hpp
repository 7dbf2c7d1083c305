#pragma once

#include <optional>

#include "crypto/job.hpp"
#include "crypto/p256/field.hpp"

namespace v2xauth::crypto::p256 {

/// Never the point at infinity. One cache line.
struct alignas(64) Affine {
  U256 x;
  U256 y;
};

/// The point (x / z^2, y / z^3), or infinity if z is zero.
struct Jacobian {
  U256 x{};
  U256 y{};
  U256 z{};

  bool is_infinity() const { return z.is_zero(); }
};

/// The group law on single points, right for every input.
template <class A>
struct Points {
  using F = Coordinates<A>;

  static Affine generator() { return {F::from_plain(generator_x), F::from_plain(generator_y)}; }

  /// x^3 - 3x + b
  static U256 y_squared_at(const U256& x) {
    const U256 cube_less_3x = F::subtract(F::multiply(F::square(x), x), F::add(F::twice(x), x));
    return F::add(cube_less_3x, F::from_plain(curve_b));
  }

  /// Nothing if the key is not on the curve. The curve has prime order, so no other check is needed.
  static std::optional<Affine> from_key(const PublicKey& key) {
    const U256 x = from_bytes(key.x);
    const U256 y = from_bytes(key.y);
    if (!less(x, prime.value) || !less(y, prime.value)) return std::nullopt;
    const Affine point{F::from_plain(x), F::from_plain(y)};
    if (F::square(point.y) != y_squared_at(point.x)) return std::nullopt;
    return point;
  }

  static Affine negated_if(bool negative, const Affine& point) {
    return {point.x, select(0 - static_cast<uint64_t>(negative), F::negate(point.y), point.y)};
  }

  /// Infinity stays infinity, and no other point of this curve doubles to it.
  static void double_in_place(Jacobian& p) {
    const U256 z_squared = F::square(p.z);
    const U256 two_y_squared = F::twice(F::square(p.y));
    const U256 third_of_slope = F::multiply(F::subtract(p.x, z_squared), F::add(p.x, z_squared));
    const U256 scaled_x = F::twice(F::multiply(p.x, two_y_squared));
    const U256 slope = F::add(F::twice(third_of_slope), third_of_slope);
    const U256 scaled_y = F::twice(F::square(two_y_squared));
    p.z = F::twice(F::multiply(p.y, p.z));
    p.x = F::subtract(F::square(slope), F::twice(scaled_x));
    p.y = F::subtract(F::multiply(slope, F::subtract(scaled_x, p.x)), scaled_y);
  }

  static void add_in_place(Jacobian& p, const Affine& q) {
    if (p.is_infinity()) {
      p = {q.x, q.y, prime.r};
      return;
    }
    const U256 z_squared = F::square(p.z);
    const U256 z_cubed = F::multiply(z_squared, p.z);
    const U256 run = F::subtract(F::multiply(q.x, z_squared), p.x);
    const U256 rise = F::subtract(F::multiply(q.y, z_cubed), p.y);
    if (run.is_zero() && rise.is_zero()) {
      double_in_place(p);
      return;
    }
    const U256 run_squared = F::square(run);
    p.z = F::multiply(p.z, run);  // Opposite points have no run, and so give infinity.
    const U256 run_cubed = F::multiply(run_squared, run);
    const U256 scaled_x = F::multiply(p.x, run_squared);
    const U256 scaled_y = F::multiply(p.y, run_cubed);
    p.x = F::subtract(F::subtract(F::square(rise), run_cubed), F::twice(scaled_x));
    p.y = F::subtract(F::multiply(rise, F::subtract(scaled_x, p.x)), scaled_y);
  }

  /// Whether x(p) mod n is `r`, a plain number below n. As n < p < 2n, x can be r or r + n.
  static bool x_matches(const Jacobian& p, U256 r) {
    if (p.is_infinity()) return false;
    const U256 z_squared = F::square(p.z);
    const auto x_is = [&](const U256& plain) { return F::multiply(F::from_plain(plain), z_squared) == p.x; };
    if (x_is(r)) return true;
    return p256::add_in_place(r, order.value) == 0 && less(r, prime.value) && x_is(r);
  }
};

}  // namespace v2xauth::crypto::p256

#pragma once

#include <optional>

#include "crypto/ec/curves.hpp"
#include "crypto/ec/field.hpp"
#include "crypto/ec/portable_arithmetic.hpp"

namespace v2xauth::crypto::ec {

/// A finite point. On a 256-bit curve it fills exactly one cache line.
template <class Element>
struct alignas(Element::limbs == 4 ? 64 : 32) AffinePoint {
  Element x;
  Element y;
};

/// The point (x / z^2, y / z^3), or infinity if z is zero.
template <class Element>
struct JacobianPoint {
  Element x{};
  Element y{};
  Element z{};
};

/// Doubles a point of a curve with a = -3. Infinity stays infinity, and no other point doubles to it.
template <class F>
void double_point(JacobianPoint<typename F::Element>& p) {
  using Element = typename F::Element;
  const Element z_squared = F::square(p.z);
  const Element two_y_squared = F::twice(F::square(p.y));
  const Element third_of_slope = F::multiply(F::subtract(p.x, z_squared), F::add(p.x, z_squared));
  const Element scaled_x = F::twice(F::multiply(p.x, two_y_squared));
  const Element slope = F::add(F::twice(third_of_slope), third_of_slope);
  const Element scaled_y = F::twice(F::square(two_y_squared));
  p.z = F::twice(F::multiply(p.y, p.z));
  p.x = F::subtract(F::square(slope), F::twice(scaled_x));
  p.y = F::subtract(F::multiply(slope, F::subtract(scaled_x, p.x)), scaled_y);
}

/// The group law of curve C on single points, correct for every input.
template <class C, template <const auto&> class Arithmetic>
struct Group {
  using Parameters = C;
  using Element = typename C::Element;
  using Affine = AffinePoint<Element>;
  using Jacobian = JacobianPoint<Element>;
  using F = Field<Arithmetic<C::prime>>;
  using Scalars = Field<Arithmetic<C::order>>;

  /// import_x() and import_y() map plain coordinates below p to Montgomery form on the twisted curve.
  static Element import_x(const Element& x) { return F::multiply(x, x_importer); }
  static Element import_y(const Element& y) { return F::multiply(y, y_importer); }
  /// The inverses of import_x() and import_y().
  static Element plain_x(const Element& x) { return F::to_plain(F::multiply(x, F::invert(import_x({1})))); }
  static Element plain_y(const Element& y) {
    static const Element exporter = F::to_plain(F::invert(import_y({1})));
    return F::multiply(y, exporter);
  }

  /// x^3 - 3x + b
  static Element y_squared_at(const Element& x) {
    return F::add(F::subtract(F::multiply(F::square(x), x), F::add(F::twice(x), x)), b);
  }

  /// This and decompress() give nothing for a point off the curve. No other check is needed, as n is prime.
  static std::optional<Affine> point_at(const Element& x, const Element& y) {
    if (!less(x, C::prime.value) || !less(y, C::prime.value)) return std::nullopt;
    const Affine point{import_x(x), import_y(y)};
    if (F::square(point.y) != y_squared_at(point.x)) return std::nullopt;
    return point;
  }

  static std::optional<Affine> decompress(const Element& x, bool y_is_odd) {
    return point_with_root(x, root_candidate<F>(y_squared_over(x)), y_is_odd);
  }

  /// The two halves of decompress(), before and after the square root, for callers that batch the roots.
  static Element y_squared_over(const Element& x) {
    return y_squared_at(import_x(reduce_once(x, 0, C::prime.value)));
  }

  static std::optional<Affine> point_with_root(const Element& x, const Element& root, bool y_is_odd) {
    if (!less(x, C::prime.value)) return std::nullopt;
    const Affine point{import_x(x), root};
    if (F::square(point.y) != y_squared_at(point.x)) return std::nullopt;
    return negated_if(plain_y(point.y).is_odd() != y_is_odd, point);
  }

  [[gnu::always_inline]] static Affine negated_if(bool negative, const Affine& point) {
    return {point.x, select(0 - static_cast<uint64_t>(negative), F::negate(point.y), point.y)};
  }

  /// `p` must not be infinity.
  static Affine to_affine(const Jacobian& p) { return scaled(p.x, p.y, F::invert(p.z)); }

  /// (x * z^2, y * z^3)
  static Affine scaled(const Element& x, const Element& y, const Element& z) {
    const Element z_squared = F::square(z);
    return {F::multiply(x, z_squared), F::multiply(y, F::multiply(z_squared, z))};
  }

  [[gnu::noinline]] static void double_in_place(Jacobian& p) { double_point<F>(p); }

  [[gnu::noinline]] static void add_in_place(Jacobian& p, const Affine& q) {
    if (p.z.is_zero()) {
      p = {q.x, q.y, F::one};
      return;
    }
    const Element z_squared = F::square(p.z);
    const Element z_cubed = F::multiply(z_squared, p.z);
    const Element run = F::subtract(F::multiply(q.x, z_squared), p.x);
    const Element rise = F::subtract(F::multiply(q.y, z_cubed), p.y);
    if (run.is_zero() && rise.is_zero()) {
      double_in_place(p);
      return;
    }
    const Element run_squared = F::square(run);
    p.z = F::multiply(p.z, run);  // For opposite points `run` is zero, which gives infinity.
    const Element run_cubed = F::multiply(run_squared, run);
    const Element scaled_x = F::multiply(p.x, run_squared);
    const Element scaled_y = F::multiply(p.y, run_cubed);
    p.x = F::subtract(F::subtract(F::square(rise), run_cubed), F::twice(scaled_x));
    p.y = F::subtract(F::multiply(rise, F::subtract(scaled_x, p.x)), scaled_y);
  }

  /// Whether x(p) mod n is `r`, a plain number below n. As n < p < 2n, x can be r or r + n.
  static bool x_matches(const Jacobian& p, Element r) {
    if (p.z.is_zero()) return false;
    const Element z_squared = F::square(p.z);
    const auto x_is = [&](const Element& plain) { return F::multiply(import_x(plain), z_squared) == p.x; };
    if (x_is(r)) return true;
    return ec::add_in_place(r, C::order.value) == 0 && less(r, C::prime.value) && x_is(r);
  }

 private:
  using Constants = Field<PortableArithmetic<C::prime>>;
  static constexpr Element b = Constants::from_plain(C::twisted_b);
  static constexpr Element twist = Constants::from_plain(C::twist);
  static constexpr Element x_importer = Constants::from_plain(Constants::square(twist));
  static constexpr Element y_importer = Constants::multiply(x_importer, twist);
};

}  // namespace v2xauth::crypto::ec

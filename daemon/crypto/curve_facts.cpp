#include "crypto/curve_facts.hpp"

#include "crypto/ec/points.hpp"

namespace v2xauth::crypto {

PublicKey generator_key(Curve curve) {
  constexpr std::array<std::string_view, all_curves.size()> x = {
      "6b17d1f2e12c4247f8bce6e563a440f277037d812deb33a0f4a13945d898c296",
      "8bd2aeb9cb7e57cb2c4b482ffc81b7afb9de27e1e3bd23c23a4453bd9ace3262",
      "1d1c64f068cf45ffa2a63a81b7c13f6b8847a3e77ef14fe3db7fcafe0cbd10e8e826e03436d646aaef87b2e247d4af1e",
      "aa87ca22be8b05378eb1c71ef320ad746e1d3b628ba79b9859f741e082542a385502f25dbf55296c3a545e3872760ab7"};
  return {.x = to_curve_number(curve, from_hex(x.at(index_of(curve))).value()),
          .curve = curve,
          .form = PublicKey::Form::odd_y};
}

bool is_on_curve(Curve curve, const CurveNumber& x, const CurveNumber& y) {
  return ec::with_curve(curve, [&]<class C>(C) {
    return ec::Group<C, ec::PortableArithmetic>::point_at(C::Element::from_bytes(x),
                                                          C::Element::from_bytes(y))
        .has_value();
  });
}

CurveNumber reduced_mod_order(Curve curve, const CurveNumber& number) {
  return ec::with_curve(curve, [&]<class C>(C) {
    const auto value = C::Element::from_bytes(number);
    return less(value, C::order.value) ? number : reduce_once(value, 0, C::order.value).to_bytes();
  });
}

CurveNumber negated_mod_order(Curve curve, const CurveNumber& number) {
  return ec::with_curve(curve, [&]<class C>(C) {
    auto difference = C::order.value;
    subtract_in_place(difference, C::Element::from_bytes(number));
    return difference.to_bytes();
  });
}

std::optional<CurveNumber> plus_order(Curve curve, const CurveNumber& number) {
  return ec::with_curve(curve, [&]<class C>(C) -> std::optional<CurveNumber> {
    auto sum = C::order.value;
    if (add_in_place(sum, C::Element::from_bytes(number)) != 0) return std::nullopt;
    return sum.to_bytes();
  });
}

}  // namespace v2xauth::crypto

#include "crypto/curve_facts.hpp"

#include "crypto/ec/points.hpp"

namespace v2xauth::crypto {

PublicKey generator_key(Curve curve) {
  const Bytes point = from_hex(facts_of(curve).generator).value();
  return {.x = to_curve_number(curve, ByteView(point).subspan(1)),
          .curve = curve,
          .form = point[0] == 3 ? PublicKey::Form::odd_y : PublicKey::Form::even_y};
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

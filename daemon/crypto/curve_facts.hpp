#pragma once

#include <optional>

#include "crypto/job.hpp"

namespace v2xauth::crypto {

/// The curve's generator G, as a key.
PublicKey generator_key(Curve curve);

bool is_on_curve(Curve curve, const CurveNumber& x, const CurveNumber& y);

// Below, n is the order of the curve.

CurveNumber reduced_mod_order(Curve curve, const CurveNumber& number);
/// n - number, for a number below n.
CurveNumber negated_mod_order(Curve curve, const CurveNumber& number);
/// number + n, if that fits.
std::optional<CurveNumber> plus_order(Curve curve, const CurveNumber& number);

}  // namespace v2xauth::crypto

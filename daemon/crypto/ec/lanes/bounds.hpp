#pragma once

#include "crypto/ec/lanes/target.hpp"

namespace v2xauth::crypto::lanes {

/// The most that an element of a LaneField can be, whatever the input. A checking build works this out at
/// every call, so one run of a formula proves that it overflows for no signature at all.
struct Bounds {
  /// For each limb but the top, in units of 2^limb_bits - 1.
  double weight = 1e9;
  /// For the whole number, in units of p.
  double value = 1e9;
};

/// Takes the place of Bounds in other builds, where the compiler then drops all that is worked out for them.
struct NoBounds {
  NoBounds() = default;
  constexpr NoBounds(Bounds /*bounds*/) {}
  constexpr operator Bounds() const { return {}; }
};

#ifdef V2XAUTH_CHECK_BOUNDS
constexpr bool is_checking_build = true;
#else
constexpr bool is_checking_build = false;
#endif

}  // namespace v2xauth::crypto::lanes

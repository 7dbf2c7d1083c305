#pragma once

// Every header that the lanes share with the rest of the program, to be included before the target is
// switched.

#include <utility>

#include "base/memory/prefetch.hpp"
#include "crypto/ec/scalar_engine.hpp"
#include "crypto/target.hpp"

namespace v2xauth::crypto::lanes {

/// Forces full alignment. GCC aligns a vector only as far as the current target needs, and the standard
/// containers are compiled without the wider instructions.
template <class Vector, size_t Count>
struct alignas(sizeof(Vector)) Vectors : std::array<Vector, Count> {};

}  // namespace v2xauth::crypto::lanes

#pragma once

// Every header that SIMD code shares with the rest of the program. They are included before the target is
// switched, so that the linker cannot pick a copy of an inline function that some processors cannot run.

#include <utility>

#include "crypto/ec/scalar_engine.hpp"

#define V2XAUTH_PRAGMA(text) _Pragma(#text)

// Functions between BEGIN_TARGET and END_TARGET may use `features`, and must run only where those exist.
#if defined(__clang__)
#define V2XAUTH_BEGIN_TARGET(features) \
  V2XAUTH_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define V2XAUTH_END_TARGET V2XAUTH_PRAGMA(clang attribute pop)
#else
// GCC instantiates a template's lambdas at the end of the file, so the target must last until then.
#define V2XAUTH_BEGIN_TARGET(features) V2XAUTH_PRAGMA(GCC target(features))
#define V2XAUTH_END_TARGET
#endif

#define V2XAUTH_UNROLL _Pragma("GCC unroll 16")
#define V2XAUTH_INLINE [[gnu::always_inline]] static inline

namespace v2xauth::crypto::lanes {

/// Forces full alignment. GCC aligns a vector only as far as the current target needs, and the standard
/// containers are compiled without the wider instructions.
template <class Vector, size_t Count>
struct alignas(sizeof(Vector)) Vectors : std::array<Vector, Count> {};

}  // namespace v2xauth::crypto::lanes

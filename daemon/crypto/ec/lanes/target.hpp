#pragma once

// Everything that lane code shares with the rest of the program. It is included before any instructions
// are switched on, so that the linker cannot pick a copy which some processors cannot run.
#include <algorithm>
#include <bitset>
#include <utility>
#include <vector>

#include "crypto/ec/scalar_engine.hpp"

#define V2XAUTH_PRAGMA(text) _Pragma(#text)

// Functions defined between these two may use the instructions, and must run only where they exist.
#if defined(__clang__)
#define V2XAUTH_BEGIN_TARGET(features) \
  V2XAUTH_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define V2XAUTH_END_TARGET V2XAUTH_PRAGMA(clang attribute pop)
#else
// GCC makes a template's lambdas at the end of the file, so there the target must last until then.
#define V2XAUTH_BEGIN_TARGET(features) V2XAUTH_PRAGMA(GCC target(features))
#define V2XAUTH_END_TARGET
#endif

#define V2XAUTH_UNROLL _Pragma("GCC unroll 16")
#define V2XAUTH_INLINE [[gnu::always_inline]] static inline

namespace v2xauth::crypto::lanes {

/// GCC aligns a vector only as far as the instructions of the code at hand need, and containers are made
/// without the wider ones.
template <class Vector, size_t Count>
struct alignas(sizeof(Vector)) Vectors : std::array<Vector, Count> {};

}  // namespace v2xauth::crypto::lanes

#pragma once

// For code that uses instructions which some processors lack. A file must include all that it shares with the
// rest of the program before it switches the target, or the linker could pick its copy of an inline function.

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

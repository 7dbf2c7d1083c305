#pragma once

#if defined(__aarch64__)

#include "crypto/ec/number.hpp"

namespace v2xauth::crypto::ec {

// clang-format off
#define V2XAUTH_STEP(instruction, i, rest) instruction " %[t" #i "], %x[a" #i "], %x[b" #i "]" rest "\n"
#define V2XAUTH_STEPS_4(first, next, rest) \
  V2XAUTH_STEP(first, 0, rest) V2XAUTH_STEP(next, 1, rest) \
  V2XAUTH_STEP(next, 2, rest) V2XAUTH_STEP(next, 3, rest)
#define V2XAUTH_STEPS_6(first, next, rest) \
  V2XAUTH_STEPS_4(first, next, rest) V2XAUTH_STEP(next, 4, rest) V2XAUTH_STEP(next, 5, rest)

#define V2XAUTH_LIMBS_4(kind, n) \
  [n##0] kind((n)[0]), [n##1] kind((n)[1]), [n##2] kind((n)[2]), [n##3] kind((n)[3])
#define V2XAUTH_LIMBS_6(kind, n) V2XAUTH_LIMBS_4(kind, n), [n##4] kind((n)[4]), [n##5] kind((n)[5])

/// Defines a += b or a -= b, which returns `top` plus the carry or minus the borrow. It is volatile so
/// that GCC does not start the products of every row at once, and run out of registers.
#define V2XAUTH_CHAIN(name, limbs, first, next)                                                        \
  [[gnu::always_inline]] static uint64_t name(Number<limbs>& a, const Number<limbs>& b,                \
                                              uint64_t top = 0) {                                      \
    Number<limbs> t;                                                                                   \
    asm volatile(V2XAUTH_STEPS_##limbs(first "s", next "s", "") next " %[top], %x[old_top], xzr"       \
        : V2XAUTH_LIMBS_##limbs("=&r", t), [top] "=r"(top)                                             \
        : V2XAUTH_LIMBS_##limbs("rZ", a), V2XAUTH_LIMBS_##limbs("rZ", b), [old_top] "rZ"(top)          \
        : "cc");                                                                                       \
    a = t;                                                                                             \
    return top;                                                                                        \
  }

/// Defines condition != 0 ? a : b with csel, because a compiler would emit a branch.
#define V2XAUTH_CHOICE(limbs)                                                                          \
  [[gnu::always_inline]] static Number<limbs> choose(uint64_t condition, const Number<limbs>& a,       \
                                                     const Number<limbs>& b) {                         \
    Number<limbs> t;                                                                                   \
    asm("cmp %[condition], 0\n" V2XAUTH_STEPS_##limbs("csel", "csel", ", ne")                          \
        : V2XAUTH_LIMBS_##limbs("=&r", t)                                                              \
        : V2XAUTH_LIMBS_##limbs("rZ", a), V2XAUTH_LIMBS_##limbs("rZ", b), [condition] "r"(condition)   \
        : "cc");                                                                                       \
    return t;                                                                                          \
  }
// clang-format on

/// Carry chains of AArch64. Each asm block is one whole chain, so no flag has to survive between blocks, and
/// takes 20 registers at most. Products touch no flag, so the compiler is left to place their mul and umulh.
struct Aarch64Chains {
  V2XAUTH_CHAIN(add, 4, "add", "adc")
  V2XAUTH_CHAIN(add, 6, "add", "adc")
  V2XAUTH_CHAIN(subtract, 4, "sub", "sbc")
  V2XAUTH_CHAIN(subtract, 6, "sub", "sbc")
  V2XAUTH_CHOICE(4)
  V2XAUTH_CHOICE(6)

  [[gnu::always_inline]] static uint64_t high_half(uint64_t a, uint64_t b) {
    return static_cast<uint64_t>(__uint128_t{a} * b >> 64);
  }

  template <size_t N>
  [[gnu::always_inline]] static uint64_t set_row(Number<N>& t, const Number<N>& a, uint64_t factor) {
    Number<N> high_halves;
#pragma GCC unroll 6
    for (size_t i = 0; i < N; ++i) {
      t[i] = a[i] * factor;
      high_halves[i] = i == 0 ? 0 : high_half(a[i - 1], factor);
    }
    return add(t, high_halves, high_half(a[N - 1], factor));
  }

  template <size_t N>
  [[gnu::always_inline]] static uint64_t add_row(Number<N>& t, const Number<N>& a, uint64_t factor) {
    Number<N> row;
    const uint64_t top = set_row(row, a, factor);
    return add(t, row, top);
  }

  template <size_t N>
  [[gnu::always_inline]] static Number<N> reduce_once(const Number<N>& a, uint64_t carry,
                                                      const Number<N>& m) {
    Number<N> reduced = a;
    const uint64_t is_negative = subtract(reduced, m, carry);
    return choose(is_negative, a, reduced);
  }
};

#undef V2XAUTH_CHOICE
#undef V2XAUTH_CHAIN
#undef V2XAUTH_LIMBS_6
#undef V2XAUTH_LIMBS_4
#undef V2XAUTH_STEPS_6
#undef V2XAUTH_STEPS_4
#undef V2XAUTH_STEP

}  // namespace v2xauth::crypto::ec

#endif

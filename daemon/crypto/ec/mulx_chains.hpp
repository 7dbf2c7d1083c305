#pragma once

#if defined(__x86_64__)

#include "crypto/ec/number.hpp"

namespace v2xauth::crypto::ec {

/// Carry chains of x86-64. With mulx, adcx and adox, two run at once.
///
/// Each asm block is one whole chain, so no flag has to survive between blocks, and is small enough for
/// the compiler to find registers in any build. Operands read through a pointer are also named as "m"
/// inputs, which tells the compiler that the memory is in use.
struct MulxChains {
#define V2XAUTH_FOUR_LIMBS(t) [t0] "+&r"((t)[0]), [t1] "+&r"((t)[1]), [t2] "+&r"((t)[2]), [t3] "+&r"((t)[3])
#define V2XAUTH_SIX_LIMBS(t) V2XAUTH_FOUR_LIMBS(t), [t4] "+&r"((t)[4]), [t5] "+&r"((t)[5])

/// Defines a += b or a -= b, which returns all ones for a carry or borrow, and otherwise zero.
#define V2XAUTH_LIMBWISE(name, first, next)                                                              \
  [[gnu::always_inline]] static uint64_t name(U256& a, const U256& b) {                                  \
    uint64_t mask;                                                                                       \
    asm(first " %[b0], %[t0];" next " %[b1], %[t1];" next " %[b2], %[t2];" next                          \
              " %[b3], %[t3];"                                                                           \
              "sbb %[mask], %[mask]"                                                                     \
        : V2XAUTH_FOUR_LIMBS(a), [mask] "=r"(mask)                                                       \
        : [b0] "rm"(b[0]), [b1] "rm"(b[1]), [b2] "rm"(b[2]), [b3] "rm"(b[3])                             \
        : "cc");                                                                                         \
    return mask;                                                                                         \
  }                                                                                                      \
  [[gnu::always_inline]] static uint64_t name(U384& a, const U384& b) {                                  \
    uint64_t mask;                                                                                       \
    asm(first " (%[b]), %[t0];" next " 8(%[b]), %[t1];" next " 16(%[b]), %[t2];" next                    \
              " 24(%[b]), %[t3];" next " 32(%[b]), %[t4];" next " 40(%[b]), %[t5]; sbb %[mask], %[mask]" \
        : V2XAUTH_SIX_LIMBS(a), [mask] "=r"(mask)                                                        \
        : [b] "r"(&b), "m"(b)                                                                            \
        : "cc");                                                                                         \
    return mask;                                                                                         \
  }

  V2XAUTH_LIMBWISE(add, "add", "adc")
  V2XAUTH_LIMBWISE(subtract, "sub", "sbb")

  /// t += a * factor; returns the limb above.
  [[gnu::always_inline]] static uint64_t add_row(uint64_t& t0, uint64_t& t1, uint64_t& t2, uint64_t& t3,
                                                 const U256& a, uint64_t factor) {
    uint64_t top, low;
    asm("xor %k[low], %k[low];"
        "mulx (%[a]), %[low], %[top]; adcx %[low], %[t0]; adox %[top], %[t1];"
        "mulx 8(%[a]), %[low], %[top]; adcx %[low], %[t1]; adox %[top], %[t2];"
        "mulx 16(%[a]), %[low], %[top]; adcx %[low], %[t2]; adox %[top], %[t3];"
        "mulx 24(%[a]), %[low], %[top]; adcx %[low], %[t3];"
        "mov $0, %k[low]; adox %[low], %[top]; adcx %[low], %[top]"
        : [t0] "+&r"(t0), [t1] "+&r"(t1), [t2] "+&r"(t2), [t3] "+&r"(t3), [top] "=&r"(top), [low] "=&r"(low)
        : [a] "r"(&a), "m"(a), "d"(factor)
        : "cc");
    return top;
  }

  [[gnu::always_inline]] static uint64_t add_row(U256& t, const U256& a, uint64_t factor) {
    return add_row(t[0], t[1], t[2], t[3], a, factor);
  }

  [[gnu::always_inline]] static uint64_t add_row(U384& t, const U384& a, uint64_t factor) {
    uint64_t top, low;
    asm("xor %k[low], %k[low];"
        "mulx (%[a]), %[low], %[top]; adcx %[low], %[t0]; adox %[top], %[t1];"
        "mulx 8(%[a]), %[low], %[top]; adcx %[low], %[t1]; adox %[top], %[t2];"
        "mulx 16(%[a]), %[low], %[top]; adcx %[low], %[t2]; adox %[top], %[t3];"
        "mulx 24(%[a]), %[low], %[top]; adcx %[low], %[t3]; adox %[top], %[t4];"
        "mulx 32(%[a]), %[low], %[top]; adcx %[low], %[t4]; adox %[top], %[t5];"
        "mulx 40(%[a]), %[low], %[top]; adcx %[low], %[t5];"
        "mov $0, %k[low]; adox %[low], %[top]; adcx %[low], %[top]"
        : V2XAUTH_SIX_LIMBS(t), [top] "=&r"(top), [low] "=&r"(low)
        : [a] "r"(&a), "m"(a), "d"(factor)
        : "cc");
    return top;
  }

  /// t = a * factor; returns the limb above.
  [[gnu::always_inline]] static uint64_t set_row(uint64_t& t0, uint64_t& t1, uint64_t& t2, uint64_t& t3,
                                                 const U256& a, uint64_t factor) {
    uint64_t top, low;
    asm("mulx (%[a]), %[t0], %[t1]; mulx 8(%[a]), %[low], %[t2]; add %[low], %[t1];"
        "mulx 16(%[a]), %[low], %[t3]; adc %[low], %[t2];"
        "mulx 24(%[a]), %[low], %[top]; adc %[low], %[t3]; adc $0, %[top]"
        : [t0] "=&r"(t0), [t1] "=&r"(t1), [t2] "=&r"(t2), [t3] "=&r"(t3), [top] "=&r"(top), [low] "=&r"(low)
        : [a] "r"(&a), "m"(a), "d"(factor)
        : "cc");
    return top;
  }

  [[gnu::always_inline]] static uint64_t set_row(U256& t, const U256& a, uint64_t factor) {
    return set_row(t[0], t[1], t[2], t[3], a, factor);
  }

  [[gnu::always_inline]] static uint64_t set_row(U384& t, const U384& a, uint64_t factor) {
    uint64_t top, low;
    asm("mulx (%[a]), %[t0], %[t1]; mulx 8(%[a]), %[low], %[t2]; add %[low], %[t1];"
        "mulx 16(%[a]), %[low], %[t3]; adc %[low], %[t2]; mulx 24(%[a]), %[low], %[t4]; adc %[low], %[t3];"
        "mulx 32(%[a]), %[low], %[t5]; adc %[low], %[t4];"
        "mulx 40(%[a]), %[low], %[top]; adc %[low], %[t5]; adc $0, %[top]"
        : [t0] "=&r"(t[0]), [t1] "=&r"(t[1]), [t2] "=&r"(t[2]), [t3] "=&r"(t[3]), [t4] "=&r"(t[4]),
          [t5] "=&r"(t[5]), [top] "=&r"(top), [low] "=&r"(low)
        : [a] "r"(&a), "m"(a), "d"(factor)
        : "cc");
    return top;
  }

  template <size_t N>
  [[gnu::always_inline]] static Number<N> reduce_once(const Number<N>& a, uint64_t carry,
                                                      const Number<N>& m) {
    Number<N> reduced = a;
    const uint64_t was_below = subtract(reduced, m) & ~carry;
#pragma GCC unroll 3
    for (size_t i = 0; i < N; i += 2) {
      asm("test %[was_below], %[was_below]; cmovnz %[a0], %[r0]; cmovnz %[a1], %[r1]"
          : [r0] "+&r"(reduced[i]), [r1] "+&r"(reduced[i + 1])
          : [was_below] "r"(was_below), [a0] "rm"(a[i]), [a1] "rm"(a[i + 1])
          : "cc");
    }
    return reduced;
  }
};

#undef V2XAUTH_LIMBWISE
#undef V2XAUTH_SIX_LIMBS
#undef V2XAUTH_FOUR_LIMBS

}  // namespace v2xauth::crypto::ec

#endif

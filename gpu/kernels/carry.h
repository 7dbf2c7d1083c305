// Additions, subtractions and multiplications that pass a carry along, named after the PTX instructions
// that CUDA uses for them: "_cc" sets the flag, and a "c" after the operation reads it.
//
// A GPU thread has a single flag, whose meaning after a subtraction is not that after an addition. So a
// chain is never interrupted by another, and never mixes the two. The host build has one flag for each
// thread too, and traps on a flag that no chain of the same kind has set.
#ifndef V2XAUTH_KERNELS_CARRY_H
#define V2XAUTH_KERNELS_CARRY_H

#ifndef __OPENCL_VERSION__
#include "gpu/kernels/platform.h"
#endif

enum { NO_CHAIN, ADDING, SUBTRACTING };

typedef struct {
  u32 bit;
  u32 chain;
} Carry;

// A function that runs chains starts with USES_CARRY, and passes `carry` to each operation.
#if defined(__CUDACC__)

#define USES_CARRY Carry* const carry = nullptr

#define PTX_OPERATION(name, instruction)                                      \
  FUNCTION u32 name(Carry*, u32 a, u32 b) {                                   \
    u32 result;                                                               \
    asm volatile(instruction " %0, %1, %2;" : "=r"(result) : "r"(a), "r"(b)); \
    return result;                                                            \
  }
PTX_OPERATION(add_cc, "add.cc.u32")
PTX_OPERATION(addc_cc, "addc.cc.u32")
PTX_OPERATION(addc, "addc.u32")
PTX_OPERATION(sub_cc, "sub.cc.u32")
PTX_OPERATION(subc_cc, "subc.cc.u32")
PTX_OPERATION(subc, "subc.u32")

// (pair[1], pair[0]) += a * b. The assembler turns each of these into one wide multiplication.
FUNCTION void mad_cc(Carry*, u32* pair, u32 a, u32 b) {
  asm volatile("mad.lo.cc.u32 %0, %2, %3, %0; madc.hi.cc.u32 %1, %2, %3, %1;"
               : "+r"(pair[0]), "+r"(pair[1])
               : "r"(a), "r"(b));
}
FUNCTION void madc_cc(Carry*, u32* pair, u32 a, u32 b) {
  asm volatile("madc.lo.cc.u32 %0, %2, %3, %0; madc.hi.cc.u32 %1, %2, %3, %1;"
               : "+r"(pair[0]), "+r"(pair[1])
               : "r"(a), "r"(b));
}

#else

#if defined(__OPENCL_VERSION__)
#define USES_CARRY   \
  Carry carry_state; \
  Carry* const carry = &carry_state
#define EXPECT_CHAIN(kind)
#else
static thread_local Carry host_carry;
#define USES_CARRY Carry* const carry = &host_carry
#define EXPECT_CHAIN(kind) \
  if (carry->chain != (kind)) __builtin_trap()
#endif

FUNCTION void start_chain(Carry* carry, u32 kind) {
  carry->bit = 0;
  carry->chain = kind;
}

FUNCTION u32 addc_cc(Carry* carry, u32 a, u32 b) {
  EXPECT_CHAIN(ADDING);
  const u64 sum = (u64)a + b + carry->bit;
  carry->bit = (u32)(sum >> 32);
  return (u32)sum;
}
FUNCTION u32 add_cc(Carry* carry, u32 a, u32 b) {
  start_chain(carry, ADDING);
  return addc_cc(carry, a, b);
}
FUNCTION u32 addc(Carry* carry, u32 a, u32 b) {
  const u32 sum = addc_cc(carry, a, b);
  carry->chain = NO_CHAIN;
  return sum;
}

FUNCTION u32 subc_cc(Carry* carry, u32 a, u32 b) {
  EXPECT_CHAIN(SUBTRACTING);
  const u64 difference = (u64)a - b - carry->bit;
  carry->bit = (u32)(difference >> 63);
  return (u32)difference;
}
FUNCTION u32 sub_cc(Carry* carry, u32 a, u32 b) {
  start_chain(carry, SUBTRACTING);
  return subc_cc(carry, a, b);
}
FUNCTION u32 subc(Carry* carry, u32 a, u32 b) {
  const u32 difference = subc_cc(carry, a, b);
  carry->chain = NO_CHAIN;
  return difference;
}

FUNCTION void madc_cc(Carry* carry, u32* pair, u32 a, u32 b) {
  const u64 product = (u64)a * b;
  pair[0] = addc_cc(carry, pair[0], (u32)product);
  pair[1] = addc_cc(carry, pair[1], (u32)(product >> 32));
}
FUNCTION void mad_cc(Carry* carry, u32* pair, u32 a, u32 b) {
  start_chain(carry, ADDING);
  madc_cc(carry, pair, a, b);
}

#endif
#endif

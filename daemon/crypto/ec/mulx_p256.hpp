#pragma once

#if defined(__x86_64__)

#include "crypto/ec/curves.hpp"
#include "crypto/ec/mulx_chains.hpp"

namespace v2xauth::crypto::ec {

/// MulxArithmetic for the prime of NIST P-256, whose form makes reduction cheap.
struct MulxP256 {
  using Element = U256;
  static constexpr const Modulus<4>& modulus = NistP256::prime;

  [[gnu::always_inline]] static U256 add(const U256& a, const U256& b) {
    return add_and_reduce(a[0], a[1], a[2], a[3], b[0], b[1], b[2], b[3]);
  }

  [[gnu::always_inline]] static U256 subtract(const U256& a, const U256& b) {
    uint64_t r0 = a[0], r1 = a[1], r2 = a[2], r3 = a[3], borrow = 0;
    asm("sub %[b0], %[r0]; sbb %[b1], %[r1]; sbb %[b2], %[r2]; sbb %[b3], %[r3]; sbb $0, %[borrow]"
        : [r0] "+&r"(r0), [r1] "+&r"(r1), [r2] "+&r"(r2), [r3] "+&r"(r3), [borrow] "+&r"(borrow)
        : [b0] "rm"(b[0]), [b1] "rm"(b[1]), [b2] "rm"(b[2]), [b3] "rm"(b[3])
        : "cc");
    return add_masked_prime(r0, r1, r2, r3, borrow);
  }

  [[gnu::always_inline]] static U256 multiply(const U256& a, const U256& b) {
    uint64_t t0, t1, t2, t3;
    uint64_t t4 = MulxChains::set_row(t0, t1, t2, t3, a, b[0]);
    uint64_t t5 = MulxChains::add_row(t1, t2, t3, t4, a, b[1]);
    uint64_t t6 = MulxChains::add_row(t2, t3, t4, t5, a, b[2]);
    const uint64_t t7 = MulxChains::add_row(t3, t4, t5, t6, a, b[3]);
    return reduce(t0, t1, t2, t3, t4, t5, t6, t7);
  }

  [[gnu::always_inline]] static U256 square(const U256& a) {
    uint64_t t0, t1, t2, t3, t4, t5, t6, t7, low, high;
    // The six products of different limbs go to t1..t6.
    asm("mov (%[a]), %%rdx; mulx 8(%[a]), %[t1], %[t2]; mulx 16(%[a]), %[low], %[t3]; add %[low], %[t2];"
        "mulx 24(%[a]), %[low], %[t4]; adc %[low], %[t3];"
        "mov 24(%[a]), %%rdx; mulx 8(%[a]), %[low], %[t5]; adc %[low], %[t4];"
        "mulx 16(%[a]), %[low], %[t6]; adc %[low], %[t5]; adc $0, %[t6];"
        "mov 8(%[a]), %%rdx; mulx 16(%[a]), %[low], %[high];"
        "add %[low], %[t3]; adc %[high], %[t4]; adc $0, %[t5]; adc $0, %[t6]"
        : [t1] "=&r"(t1), [t2] "=&r"(t2), [t3] "=&r"(t3), [t4] "=&r"(t4), [t5] "=&r"(t5), [t6] "=&r"(t6),
          [low] "=&r"(low), [high] "=&r"(high)
        : [a] "r"(&a), "m"(a)
        : "rdx", "cc");
    // The carry chain doubles them while the overflow chain adds the four squares.
    asm("xor %k[t7], %k[t7];"
        "mov (%[a]), %%rdx; mulx %%rdx, %[t0], %%rdx; adcx %[t1], %[t1]; adox %%rdx, %[t1];"
        "mov 8(%[a]), %%rdx; mulx %%rdx, %[low], %%rdx;"
        "adcx %[t2], %[t2]; adox %[low], %[t2]; adcx %[t3], %[t3]; adox %%rdx, %[t3];"
        "mov 16(%[a]), %%rdx; mulx %%rdx, %[low], %%rdx;"
        "adcx %[t4], %[t4]; adox %[low], %[t4]; adcx %[t5], %[t5]; adox %%rdx, %[t5];"
        "mov 24(%[a]), %%rdx; mulx %%rdx, %[low], %%rdx;"
        "adcx %[t6], %[t6]; adox %[low], %[t6]; adcx %[t7], %[t7]; adox %%rdx, %[t7]"
        : [t0] "=&r"(t0), [t1] "+&r"(t1), [t2] "+&r"(t2), [t3] "+&r"(t3), [t4] "+&r"(t4), [t5] "+&r"(t5),
          [t6] "+&r"(t6), [t7] "=&r"(t7), [low] "=&r"(low)
        : [a] "r"(&a), "m"(a)
        : "rdx", "cc");
    return reduce(t0, t1, t2, t3, t4, t5, t6, t7);
  }

 private:
  /// (t + t0 * p) / 2^64, which is (t3, t2, t1) + t0 * 2^32 + t0 * p3 * 2^128. Returns its top limb.
  [[gnu::always_inline]] static uint64_t reduction_step(uint64_t t0, uint64_t& t1, uint64_t& t2,
                                                        uint64_t& t3) {
    static constexpr uint64_t two_to_the_32 = uint64_t{1} << 32;
    uint64_t top, low;
    asm("mulx %[shift], %[low], %[top]; add %[low], %[t1]; adc %[top], %[t2];"
        "mulx %[p3], %[low], %[top]; adc %[low], %[t3]; adc $0, %[top]"
        : [t1] "+&r"(t1), [t2] "+&r"(t2), [t3] "+&r"(t3), [top] "=&r"(top), [low] "=&r"(low)
        : "d"(t0), [shift] "m"(two_to_the_32), [p3] "m"(modulus.value.limb[3])
        : "cc");
    return top;
  }

  /// t / R mod p, for t < p^2. The low half reduces to at most p, and the high half is below p.
  [[gnu::always_inline]] static U256 reduce(uint64_t t0, uint64_t t1, uint64_t t2, uint64_t t3, uint64_t t4,
                                            uint64_t t5, uint64_t t6, uint64_t t7) {
    t0 = reduction_step(t0, t1, t2, t3);
    t1 = reduction_step(t1, t2, t3, t0);
    t2 = reduction_step(t2, t3, t0, t1);
    t3 = reduction_step(t3, t0, t1, t2);
    return add_and_reduce(t0, t1, t2, t3, t4, t5, t6, t7);
  }

  /// (a + b) mod p, for a sum below 2p.
  [[gnu::always_inline]] static U256 add_and_reduce(uint64_t a0, uint64_t a1, uint64_t a2, uint64_t a3,
                                                    uint64_t b0, uint64_t b1, uint64_t b2, uint64_t b3) {
    uint64_t carry = 0;
    asm("add %[b0], %[a0]; adc %[b1], %[a1]; adc %[b2], %[a2]; adc %[b3], %[a3]; adc $0, %[carry];"
        "mov %[a0], %[b0]; mov %[a1], %[b1]; mov %[a2], %[b2]; mov %[a3], %[b3];"
        "sub $-1, %[b0]; sbb %[p1], %[b1]; sbb $0, %[b2]; sbb %[p3], %[b3]; sbb $0, %[carry];"
        "cmovnc %[b0], %[a0]; cmovnc %[b1], %[a1]; cmovnc %[b2], %[a2]; cmovnc %[b3], %[a3]"
        : [a0] "+&r"(a0), [a1] "+&r"(a1), [a2] "+&r"(a2), [a3] "+&r"(a3), [b0] "+&r"(b0), [b1] "+&r"(b1),
          [b2] "+&r"(b2), [b3] "+&r"(b3), [carry] "+&r"(carry)
        : [p1] "m"(modulus.value.limb[1]), [p3] "m"(modulus.value.limb[3])
        : "cc");
    return {a0, a1, a2, a3};
  }

  /// r + (p & mask), for a mask of all zeros or all ones.
  [[gnu::always_inline]] static U256 add_masked_prime(uint64_t r0, uint64_t r1, uint64_t r2, uint64_t r3,
                                                      uint64_t mask) {
    asm("add %[p0], %[r0]; adc %[p1], %[r1]; adc $0, %[r2]; adc %[p3], %[r3]"
        : [r0] "+&r"(r0), [r1] "+&r"(r1), [r2] "+&r"(r2), [r3] "+&r"(r3)
        : [p0] "r"(mask), [p1] "r"(mask & modulus.value[1]), [p3] "r"(mask & modulus.value[3])
        : "cc");
    return {r0, r1, r2, r3};
  }
};

}  // namespace v2xauth::crypto::ec

#endif

#pragma once

#include <cstddef>
#include <cstdint>

/// The constant-time inner loop of all arithmetic on RSA numbers with 64-bit limbs.
namespace v2xauth::crypto::rsa {

/// -1 / odd, modulo 2^64.
constexpr uint64_t negative_inverse_of(uint64_t odd) {
  uint64_t inverse = 0 - odd;
  // Three bits are right already, and each step doubles that.
  for (int step = 0; step < 5; ++step) inverse *= 2 + odd * inverse;
  return inverse;
}

struct PortableRows {
  /// sum += a * factor; returns the limb above.
  template <size_t N>
  static uint64_t add(uint64_t* sum, const uint64_t* a, uint64_t factor) {
    uint64_t carry = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < N; ++i) {
      const __uint128_t total = static_cast<__uint128_t>(a[i]) * factor + sum[i] + carry;
      sum[i] = static_cast<uint64_t>(total);
      carry = static_cast<uint64_t>(total >> 64);
    }
    return carry;
  }
};

#if defined(__x86_64__)
struct MulxRows {
  template <size_t N>
  [[gnu::always_inline]] static uint64_t add(uint64_t* sum, const uint64_t* a, uint64_t factor) {
    uint64_t high, other_high, low;
    asm volatile(
        "xor %k[high], %k[high];"
        ".set .Lat, 0; .rept %c[pairs];"
        "mulx .Lat(%[a]), %[low], %[other]; adcx %[high], %[low];"
        "adox .Lat(%[sum]), %[low]; mov %[low], .Lat(%[sum]);"
        "mulx .Lat+8(%[a]), %[low], %[high]; adcx %[other], %[low];"
        "adox .Lat+8(%[sum]), %[low]; mov %[low], .Lat+8(%[sum]);"
        ".set .Lat, .Lat+16; .endr; .rept %c[odd];"
        "mulx .Lat(%[a]), %[low], %[other]; adcx %[high], %[low];"
        "adox .Lat(%[sum]), %[low]; mov %[low], .Lat(%[sum]); mov %[other], %[high]; .endr;"
        "mov $0, %k[low]; adcx %[low], %[high]; adox %[low], %[high]"
        : [high] "=&r"(high), [other] "=&r"(other_high), [low] "=&r"(low)
        : [sum] "r"(sum), [a] "r"(a), "d"(factor), [pairs] "i"(N / 2), [odd] "i"(N % 2)
        : "cc", "memory");
    return high;
  }
};
#endif

}  // namespace v2xauth::crypto::rsa

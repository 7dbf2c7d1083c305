#include "crypto/rsa/modulus.hpp"

#include <endian.h>

#include <bit>

#include "base/error.hpp"
#include "base/secret.hpp"

namespace v2xauth::crypto::rsa {
namespace {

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
        ".set .Lat, .Lat+16; .endr;"
        "mov $0, %k[low]; adcx %[low], %[high]; adox %[low], %[high]"
        : [high] "=&r"(high), [other] "=&r"(other_high), [low] "=&r"(low)
        : [sum] "r"(sum), [a] "r"(a), "d"(factor), [pairs] "i"(N / 2)
        : "cc", "memory");
    return high;
  }
};
#endif

/// out = (excess * R + a) mod modulus, for a value below twice the modulus. `out` is not `a`.
void reduce_once(uint64_t* out, const uint64_t* a, uint64_t excess, const Modulus& modulus) {
  const size_t limbs = modulus.limbs();
  uint64_t borrow = 0;
  for (size_t i = 0; i < limbs; ++i) {
    const __uint128_t difference = static_cast<__uint128_t>(a[i]) - modulus.value()[i] - borrow;
    out[i] = static_cast<uint64_t>(difference);
    borrow = static_cast<uint64_t>(difference >> 64) & 1;
  }
  uint64_t was_below = 0 - (borrow & ~excess);
  asm("" : "+r"(was_below));  // Or the compiler could branch on it.
  for (size_t i = 0; i < limbs; ++i) out[i] ^= (out[i] ^ a[i]) & was_below;
}

template <class Rows, size_t N>
void montgomery_product(uint64_t* out, const uint64_t* a, const uint64_t* b, const Modulus& modulus) {
  Secret<std::array<uint64_t, 2 * N>> sum;
  uint64_t excess = 0;  // Invariant: excess * R + the N limbs from i on < 2 * modulus.
  for (size_t i = 0; i < N; ++i) {
    __uint128_t top = Rows::template add<N>(&sum[i], a, b[i]);
    top += Rows::template add<N>(&sum[i], modulus.value().data(), sum[i] * modulus.negative_inverse());
    top += excess;
    sum[i + N] = static_cast<uint64_t>(top);
    excess = static_cast<uint64_t>(top >> 64);
  }
  reduce_once(out, &sum[N], excess, modulus);
}

template <class Rows>
void multiply_with(uint64_t* out, const uint64_t* a, const uint64_t* b, const Modulus& modulus) {
  if (modulus.bits() == key_bits[0]) return montgomery_product<Rows, key_bits[0] / 64>(out, a, b, modulus);
  montgomery_product<Rows, key_bits[1] / 64>(out, a, b, modulus);
}

ByteView checked(ByteView modulus) {
  if (std::ranges::count(key_bits, 8 * modulus.size()) == 0 || modulus.front() < 0x80 ||
      modulus.back() % 2 == 0)
    throw Error("the modulus is not an odd number of 2048 or 3072 bits");
  return modulus;
}

}  // namespace

Number from_big_endian(ByteView bytes) {
  Number number{};
  for (size_t i = 0; i < bytes.size() / 8; ++i)
    number[i] = big_endian(bytes.subspan(bytes.size() - 8 * i - 8, 8));
  return number;
}

void to_big_endian(const Number& number, std::span<uint8_t> bytes) {
  for (size_t i = 0; i < bytes.size() / 8; ++i) {
    const uint64_t swapped = htobe64(number[i]);
    std::memcpy(&bytes[bytes.size() - 8 * i - 8], &swapped, sizeof swapped);
  }
}

Modulus::Modulus(ByteView big_endian_bytes)
    : value_(from_big_endian(checked(big_endian_bytes))),
      limbs_(big_endian_bytes.size() / 8),
      negative_inverse_(0 - value_[0]) {
  // Three bits are right already, and each step doubles that.
  for (int step = 0; step < 5; ++step) negative_inverse_ *= 2 + value_[0] * negative_inverse_;
}

void Modulus::multiply(uint64_t* out, const uint64_t* a, const uint64_t* b,
                       [[maybe_unused]] Instructions instructions) const {
#if defined(__x86_64__)
  if (instructions != Instructions::portable) return multiply_with<MulxRows>(out, a, b, *this);
#endif
  multiply_with<PortableRows>(out, a, b, *this);
}

bool Modulus::is_in_range(const Number& number) const {
  const auto limbs = std::span(number).first(limbs_);
  const auto own = std::span(value_).first(limbs_);
  return std::ranges::any_of(limbs, [](uint64_t limb) { return limb != 0; }) &&
         std::lexicographical_compare(limbs.rbegin(), limbs.rend(), own.rbegin(), own.rend());
}

Number Modulus::power_of_two(uint64_t exponent) const {
  constexpr Number zero{};
  constexpr Number one = {1};
  Number power{};  // Times R. The top bit of the modulus is set, so R is below twice the modulus.
  reduce_once(power.data(), zero.data(), 1, *this);
  for (auto bit = static_cast<int>(std::bit_width(exponent)); bit-- > 0;) {
    multiply(power.data(), power.data(), power.data(), Instructions::portable);
    if ((exponent >> bit & 1) == 0) continue;
    Number doubled{};
    for (size_t i = 0; i < limbs_; ++i) doubled[i] = power[i] << 1 | (i > 0 ? power[i - 1] >> 63 : 0);
    reduce_once(power.data(), doubled.data(), power[limbs_ - 1] >> 63, *this);
  }
  multiply(power.data(), power.data(), one.data(), Instructions::portable);
  return power;
}

}  // namespace v2xauth::crypto::rsa

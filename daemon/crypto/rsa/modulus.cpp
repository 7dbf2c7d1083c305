#include "crypto/rsa/modulus.hpp"

#include <endian.h>

#include <bit>

#include "base/error.hpp"
#include "base/memory/secret.hpp"
#include "crypto/rsa/rows.hpp"

namespace v2xauth::crypto::rsa {
namespace {

/// out = (excess * R + a) mod modulus, for a value below twice the modulus. `out` must not alias `a`.
void reduce_once(uint64_t* out, const uint64_t* a, uint64_t excess, const Modulus& modulus) {
  const size_t limbs = modulus.limbs();
  uint64_t borrow = 0;
  for (size_t i = 0; i < limbs; ++i) {
    const __uint128_t difference = static_cast<__uint128_t>(a[i]) - modulus.value()[i] - borrow;
    out[i] = static_cast<uint64_t>(difference);
    borrow = static_cast<uint64_t>(difference >> 64) & 1;
  }
  uint64_t was_below = 0 - (borrow & ~excess);
  asm("" : "+r"(was_below));  // Keeps the compiler from branching on the mask.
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

void read_limbs(ByteView bytes, std::span<uint64_t> limbs) {
  const size_t whole = bytes.size() / 8;
  for (size_t i = 0; i < whole; ++i) limbs[i] = big_endian(bytes.subspan(bytes.size() - 8 * i - 8, 8));
  std::ranges::fill(limbs.subspan(whole), 0);
  if (bytes.size() % 8 != 0) limbs[whole] = big_endian(bytes.first(bytes.size() % 8));
}

Number from_big_endian(ByteView bytes) {
  Number number;
  read_limbs(bytes, number);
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
      negative_inverse_(negative_inverse_of(value_[0])) {}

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

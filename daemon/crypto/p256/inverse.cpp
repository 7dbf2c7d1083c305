// The division steps of Bernstein and Yang, "Fast constant-time gcd computation and modular inversion",
// in variable time: 62 steps are worked out on single words, then applied to the whole numbers at once.
#include "crypto/p256/inverse.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace v2xauth::crypto::p256 {
namespace {

constexpr int digit_bits = 62;
constexpr uint64_t digit_mask = (uint64_t{1} << digit_bits) - 1;

/// Base 2^62, least significant first. The last digit carries the sign; the others are never negative.
using Signed = std::array<int64_t, 5>;

/// New (f, g) = (ff * f + fg * g, gf * f + gg * g) / 2^62. In each row, the magnitudes sum to at most 2^62.
struct Steps {
  int64_t ff = 1, fg = 0, gf = 0, gg = 1;
};

Signed to_signed(const U256& a) {
  const auto digit = [](uint64_t bits) { return static_cast<int64_t>(bits & digit_mask); };
  return {digit(a[0]), digit(a[0] >> 62 | a[1] << 2), digit(a[1] >> 60 | a[2] << 4),
          digit(a[2] >> 58 | a[3] << 6), digit(a[3] >> 56)};
}

U256 to_unsigned(const Signed& a) {
  const auto bits = [&](size_t i) { return static_cast<uint64_t>(a[i]); };
  return {bits(0) | bits(1) << 62, bits(1) >> 2 | bits(2) << 60, bits(2) >> 4 | bits(3) << 58,
          bits(3) >> 6 | bits(4) << 56};
}

/// `f` is odd, and stays so.
Steps next_steps(int64_t& delta, uint64_t f, uint64_t g) {
  Steps steps;
  for (int left = digit_bits;;) {
    const int halvings = std::countr_zero(g | uint64_t{1} << left);
    g >>= halvings;
    steps.ff <<= halvings;
    steps.fg <<= halvings;
    delta += halvings;
    left -= halvings;
    if (left == 0) return steps;

    if (delta > 0) {
      delta = -delta;
      g = 0 - std::exchange(f, g);
      steps = {steps.gf, steps.gg, -steps.ff, -steps.fg};
    }
    // No swap is due for 1 - delta steps, so one multiple of f can clear that many bits of g.
    // An odd f has f * (f * f - 2) = -1 mod 64, which serves for up to six.
    const int64_t bits = std::min({1 - delta, int64_t{left}, int64_t{6}});
    const uint64_t multiple = (g * f * (f * f - 2)) & ((uint64_t{1} << bits) - 1);
    g += multiple * f;
    steps.gf += static_cast<int64_t>(multiple) * steps.ff;
    steps.gg += static_cast<int64_t>(multiple) * steps.fg;
  }
}

/// (x * a + y * b + z * c) / 2^62, which must be a whole number.
[[gnu::always_inline]] inline Signed combine(int64_t x, const Signed& a, int64_t y, const Signed& b,
                                             int64_t z = 0, const Signed& c = {}) {
  Signed result;
  __int128_t sum = 0;
#pragma GCC unroll 5
  for (size_t i = 0; i < result.size(); ++i) {
    sum += __int128_t{x} * a[i] + __int128_t{y} * b[i] + __int128_t{z} * c[i];
    if (i > 0) result[i - 1] = static_cast<int64_t>(static_cast<uint64_t>(sum) & digit_mask);
    sum >>= digit_bits;
  }
  result.back() = static_cast<int64_t>(sum);
  return result;
}

}  // namespace

U256 inverse(const U256& value, const Modulus& modulus) {
  constexpr int64_t one = int64_t{1} << digit_bits;  // As a factor in combine().
  const Signed m = to_signed(modulus.value);
  // (x * a + y * b) / 2^62 mod m. Its magnitude exceeds that of a and b by less than m.
  const auto combine_mod_m = [&](int64_t x, const Signed& a, int64_t y, const Signed& b) {
    const auto low = static_cast<uint64_t>(__int128_t{x} * a[0] + __int128_t{y} * b[0]);
    return combine(x, a, y, b, static_cast<int64_t>((low * modulus.negative_inverse) & digit_mask), m);
  };

  // Invariant: f = f_factor * value and g = g_factor * value, mod m. At most 12 rounds bring g to 0 and f
  // to +-1, so the factors stay below 13m in magnitude.
  Signed f = m;
  Signed g = to_signed(value);
  Signed f_factor{};
  Signed g_factor{1};
  for (int64_t delta = 1; g != Signed{};) {
    const Steps steps = next_steps(delta, static_cast<uint64_t>(f[0]), static_cast<uint64_t>(g[0]));
    const Signed next_f = combine(steps.ff, f, steps.fg, g);
    g = combine(steps.gf, f, steps.gg, g);
    f = next_f;
    const Signed next_f_factor = combine_mod_m(steps.ff, f_factor, steps.fg, g_factor);
    g_factor = combine_mod_m(steps.gf, f_factor, steps.gg, g_factor);
    f_factor = next_f_factor;
  }

  Signed result = combine(f.back() < 0 ? -one : one, f_factor, 0, m);
  while (result.back() >= 0) result = combine(one, result, -one, m);
  while (result.back() < 0) result = combine(one, result, one, m);
  return to_unsigned(result);
}

}  // namespace v2xauth::crypto::p256

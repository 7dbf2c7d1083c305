// The division steps of Bernstein and Yang, "Fast constant-time gcd computation and modular inversion",
// in variable time: 62 steps are worked out on single words, then applied to the whole numbers at once.
#include "crypto/ec/number.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace v2xauth::crypto::ec {
namespace {

constexpr int digit_bits = 62;
constexpr uint64_t digit_mask = (uint64_t{1} << digit_bits) - 1;

/// Base 2^62, least significant first. The last digit carries the sign; the others are never negative.
template <size_t Digits>
using Signed = std::array<int64_t, Digits>;

/// New (f, g) = (ff * f + fg * g, gf * f + gg * g) / 2^62. In each row, the magnitudes sum to at most 2^62.
struct Steps {
  int64_t ff = 1, fg = 0, gf = 0, gg = 1;
};

template <size_t N>
Signed<N + 1> to_signed(const Number<N>& a) {
  Signed<N + 1> digits;
  for (size_t i = 0; i <= N; ++i) {
    const uint64_t bits = (i < N ? a[i] << 2 * i : 0) | (i > 0 ? a[i - 1] >> (64 - 2 * i) : 0);
    digits[i] = static_cast<int64_t>(bits & digit_mask);
  }
  return digits;
}

template <size_t N>
Number<N> to_unsigned(const Signed<N + 1>& a) {
  Number<N> number;
  for (size_t i = 0; i < N; ++i) {
    number[i] = static_cast<uint64_t>(a[i]) >> 2 * i | static_cast<uint64_t>(a[i + 1])
                                                           << (digit_bits - 2 * i);
  }
  return number;
}

/// Computes the matrix of the next 62 division steps from the low words. `f` is odd, and stays odd.
[[gnu::always_inline]] inline Steps next_steps(int64_t& delta, uint64_t f, uint64_t g) {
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
      steps.gf = -std::exchange(steps.ff, steps.gf);
      steps.gg = -std::exchange(steps.fg, steps.gg);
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
template <class Digits>
[[gnu::always_inline]] inline Digits combine(int64_t x, const Digits& a, int64_t y, const Digits& b,
                                             int64_t z = 0, const Digits& c = {}) {
  Digits result;
  __int128_t sum = 0;
#pragma GCC unroll 7
  for (size_t i = 0; i < result.size(); ++i) {
    sum += __int128_t{x} * a[i] + __int128_t{y} * b[i] + __int128_t{z} * c[i];
    if (i > 0) result[i - 1] = static_cast<int64_t>(static_cast<uint64_t>(sum) & digit_mask);
    sum >>= digit_bits;
  }
  result.back() = static_cast<int64_t>(sum);
  return result;
}

}  // namespace

template <size_t N>
Number<N> inverse(const Number<N>& value, const Modulus<N>& modulus) {
  using Digits = Signed<N + 1>;
  constexpr int64_t one = int64_t{1} << digit_bits;  // As a factor in combine().
  const Digits m = to_signed(modulus.value);
  // (x * a + y * b) / 2^62 mod m. Its magnitude exceeds that of a and b by less than m.
  const auto combine_mod_m = [&](int64_t x, const Digits& a, int64_t y, const Digits& b) {
    const auto low = static_cast<uint64_t>(__int128_t{x} * a[0] + __int128_t{y} * b[0]);
    return combine(x, a, y, b, static_cast<int64_t>((low * modulus.negative_inverse) & digit_mask), m);
  };

  // Invariant: f = f_factor * value and g = g_factor * value, mod m. At most 18 rounds bring g to 0 and f
  // to +-1, so the factors stay below 19m in magnitude.
  Digits f = m;
  Digits g = to_signed(value);
  Digits f_factor{};
  Digits g_factor{1};
  for (int64_t delta = 1; g != Digits{};) {
    const Steps steps = next_steps(delta, static_cast<uint64_t>(f[0]), static_cast<uint64_t>(g[0]));
    const Digits next_f = combine(steps.ff, f, steps.fg, g);
    g = combine(steps.gf, f, steps.gg, g);
    f = next_f;
    const Digits next_f_factor = combine_mod_m(steps.ff, f_factor, steps.fg, g_factor);
    g_factor = combine_mod_m(steps.gf, f_factor, steps.gg, g_factor);
    f_factor = next_f_factor;
  }

  Digits result = combine(f.back() < 0 ? -one : one, f_factor, 0, m);
  while (result.back() >= 0) result = combine(one, result, -one, m);
  while (result.back() < 0) result = combine(one, result, one, m);
  return to_unsigned<N>(result);
}

template U256 inverse(const U256&, const Modulus<4>&);
template U384 inverse(const U384&, const Modulus<6>&);

}  // namespace v2xauth::crypto::ec

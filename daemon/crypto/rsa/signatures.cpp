#include "crypto/rsa/signatures.hpp"

#include <bit>
#include <utility>

#include "crypto/rsa/rows.hpp"

namespace v2xauth::crypto::rsa {
namespace {

using Wide = __uint128_t;

/// Arithmetic modulo an odd number of at most N limbs. R is 2^(64 * N).
template <class Rows, size_t N>
class Ring {
 public:
  explicit Ring(const Limbs& modulus)
      : modulus_(modulus), negated_(negated(modulus.data())), inverse_(negative_inverse_of(modulus[0])) {}

  bool holds(const Limbs& number) const {
    return std::lexicographical_compare(number.rend() - N, number.rend(), modulus_.rend() - N,
                                        modulus_.rend());
  }

  /// number * 2^bits mod the modulus, for bits <= 64 * (N + 1), by long division. This costs about half a
  /// product, and needs no constant that is precomputed for the key.
  Limbs times_power_of_two(const Limbs& number, size_t bits) const {
    size_t top = N - 1;
    while (modulus_[top] == 0) --top;
    const size_t slack = 64 * (N - 1 - top) + std::countl_zero(modulus_[top]);
    const auto divisor = shifted_left(modulus_, slack);
    const auto minus_divisor = negated(divisor.data());
    auto rest = shifted_left(number, slack + bits);
    // Invariant: the limbs from `at` + 1 on are below the divisor.
    for (size_t at = (bits + 63) / 64; at-- > 0;) {
      uint64_t* const window = &rest[at];
      // The divisor's top bit is set, so this is at most two too large.
      const uint64_t guess =
          window[N] >= divisor[N - 1]
              ? UINT64_MAX
              : static_cast<uint64_t>((Wide{window[N]} << 64 | window[N - 1]) / divisor[N - 1]);
      window[N] += Rows::template add<N>(window, minus_divisor.data(), guess) - guess;
      while (window[N] != 0) window[N] += Rows::template add<N>(window, divisor.data(), 1);
    }
    Limbs remainder{};
    for (size_t i = 0; i <= top; ++i) {
      const size_t from = i + slack / 64;
      remainder[i] = static_cast<uint64_t>((Wide{rest[from + 1]} << 64 | rest[from]) >> slack % 64);
    }
    return remainder;
  }

  /// Whether signature^exponent = expected. The last product, with the plain signature, removes the R.
  bool matches(const Power& power, uint32_t exponent) const {
    Limbs result = power.base;
    for (auto bit = static_cast<int>(std::bit_width(exponent)) - 1; bit-- > 0;) {
      square(result);
      if ((exponent >> bit & 1) != 0) multiply(result, bit == 0 ? power.operands.signature : power.base);
    }
    // The result is below twice the modulus, since its last factor was below the modulus.
    if (!holds(result)) Rows::template add<N>(result.data(), negated_.data(), 1);
    return std::equal(result.begin(), result.begin() + N, power.operands.expected.begin());
  }

 private:
  using Product = std::array<uint64_t, 2 * N>;

  /// R - number, which must not be zero.
  static std::array<uint64_t, N> negated(const uint64_t* number) {
    std::array<uint64_t, N> result;
    for (size_t i = 0; i < N; ++i) result[i] = ~number[i];
    for (size_t i = 0; ++result[i] == 0;) ++i;
    return result;
  }

  static std::array<uint64_t, 3 * N + 2> shifted_left(const Limbs& number, size_t bits) {
    std::array<uint64_t, 3 * N + 2> result{};
    for (size_t i = 0; i < N; ++i) {
      const Wide moved = Wide{number[i]} << bits % 64;
      result[i + bits / 64] |= static_cast<uint64_t>(moved);
      result[i + bits / 64 + 1] = static_cast<uint64_t>(moved >> 64);
    }
    return result;
  }

  // multiply(), square() and reduce() keep numbers below R, but not below the modulus.

  void multiply(Limbs& a, const Limbs& b) const {
    Product product{};
    for (size_t i = 0; i < N; ++i) product[i + N] = Rows::template add<N>(&product[i], a.data(), b[i]);
    reduce(a, product);
  }

  void square(Limbs& a) const {
    Product crossed{};
    [&]<size_t... I>(std::index_sequence<I...>) {
      ((crossed[I + N] = Rows::template add<N - 1 - I>(&crossed[2 * I + 1], &a[I + 1], a[I])), ...);
    }
    (std::make_index_sequence<N - 1>());
    Product product;
    for (size_t i = 0; i < N; ++i) {
      const Wide squared = Wide{a[i]} * a[i];
      product[2 * i] = static_cast<uint64_t>(squared);
      product[2 * i + 1] = static_cast<uint64_t>(squared >> 64);
    }
    Rows::template add<2 * N>(product.data(), crossed.data(), 2);
    reduce(a, product);
  }

  /// out = product / R. Each row's carry waits in `out`, to be added at the end.
  [[gnu::noinline]] void reduce(Limbs& out, Product& product) const {
    for (size_t i = 0; i < N; ++i)
      out[i] = Rows::template add<N>(&product[i], modulus_.data(), product[i] * inverse_);
    if (Rows::template add<N>(out.data(), &product[N], 1) != 0)
      Rows::template add<N>(out.data(), negated_.data(), 1);
  }

  const Limbs& modulus_;
  std::array<uint64_t, N> negated_;
  uint64_t inverse_;
};

template <class Rows, size_t Width>
unsigned check(std::span<const RsaJob* const> jobs, bool on_lanes) {
  std::array<Power, lane_count> powers;
  unsigned valid = 0;
  for (size_t i = 0; i < jobs.size(); ++i) {
    Operands& operands = powers[i].operands = Operands(*jobs[i]);
    const Ring<Rows, Width / 64> ring(operands.modulus);
    // An out-of-range signature is replaced by zero, whose power can never match the padding.
    if (!ring.holds(operands.signature)) operands.signature = {};
    powers[i].base =
        ring.times_power_of_two(operands.signature, on_lanes ? lane_limb_bits * lane_limbs(Width) : Width);
    if (!on_lanes && ring.matches(powers[i], jobs[i]->exponent)) valid |= 1U << i;
  }
#if defined(__x86_64__)
  if (on_lanes) return which_match_on_ifma(std::span(powers).first(jobs.size()), Width, jobs[0]->exponent);
#endif
  return valid;
}

template <class Rows>
unsigned check_with(std::span<const RsaJob* const> jobs, bool on_lanes) {
  constexpr std::array by_width = {check<Rows, widths[0]>, check<Rows, widths[1]>, check<Rows, widths[2]>,
                                   check<Rows, widths[3]>};
  return by_width.at(width_index(*jobs[0]))(jobs, on_lanes);
}

}  // namespace

unsigned which_are_valid(std::span<const RsaJob* const> jobs, [[maybe_unused]] Instructions instructions) {
#if defined(__x86_64__)
  // A pass over all lanes takes as long as two scalar jobs.
  if (instructions != Instructions::portable)
    return check_with<MulxRows>(jobs, instructions == Instructions::ifma && jobs.size() > 2);
#endif
  return check_with<PortableRows>(jobs, false);
}

}  // namespace v2xauth::crypto::rsa

#include <fstream>
#include <map>
#include <random>

#include "crypto/curve_facts.hpp"
#include "crypto/ec/aarch64_arithmetic.hpp"
#include "crypto/ec/key_multiplier.hpp"
#include "crypto/ec/mulx_arithmetic.hpp"
#include "crypto/processor.hpp"
#include "gpu/kernels/field.h"
#include "tests/support/awkward_numbers.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/corpus.hpp"

namespace v2xauth::test {
namespace {

namespace ec = crypto::ec;

template <class A>
void expect_arithmetic_of_openssl() {
  const Big m = big(A::modulus.value);
  const Big r_inverse = Big::power_of_two(A::Element::bits).inverse(m);
  const auto elements = awkward_numbers(A::modulus);
  size_t wrong = 0;
  for (const auto& a : elements) {
    wrong += big(A::square(a)) != big(a) * big(a) * r_inverse % m;
    for (const auto& b : elements) {
      wrong += big(A::add(a, b)) != (big(a) + big(b)) % m;
      wrong += big(A::subtract(a, b)) != (big(a) - big(b)) % m;
      wrong += big(A::multiply(a, b)) != big(a) * big(b) * r_inverse % m;
    }
  }
  CHECK(wrong == 0);
}

template <template <const auto&> class Arithmetic>
void expect_every_field() {
  for (const Curve curve : all_curves) {
    CAPTURE(name_of(curve));
    ec::with_curve(curve, []<class C>(C) {
      expect_arithmetic_of_openssl<Arithmetic<C::prime>>();
      expect_arithmetic_of_openssl<Arithmetic<C::order>>();
    });
  }
}

TEST_CASE("portable arithmetic equals that of OpenSSL") { expect_every_field<ec::PortableArithmetic>(); }

#if defined(__x86_64__)
TEST_CASE("mulx arithmetic equals that of OpenSSL") {
  SKIP_WITHOUT(crypto::Instructions::mulx);
  expect_every_field<ec::MulxArithmetic>();
}
#elif defined(__aarch64__)
TEST_CASE("AArch64 arithmetic equals that of OpenSSL") { expect_every_field<ec::Aarch64Arithmetic>(); }
#endif

/// The kernels' arithmetic, with the interface of the CPU's. They only multiply scalars.
template <const auto& M, u32 KernelCurve, bool IsPrime>
struct KernelArithmetic : ec::PortableArithmetic<M> {
  using U256 = ec::U256;
  using Portable = ec::PortableArithmetic<M>;

  static U256 apply(Number (*function)(u32, Number, Number), const U256& a, const U256& b) {
    return std::bit_cast<U256>(function(KernelCurve, std::bit_cast<Number>(a), std::bit_cast<Number>(b)));
  }
  static U256 add(const U256& a, const U256& b) {
    return IsPrime ? apply(field_add, a, b) : Portable::add(a, b);
  }
  static U256 subtract(const U256& a, const U256& b) {
    return IsPrime ? apply(field_subtract, a, b) : Portable::subtract(a, b);
  }
  static U256 multiply(const U256& a, const U256& b) {
    return apply(IsPrime ? field_multiply : scalar_multiply, a, b);
  }
  static U256 square(const U256& a) { return multiply(a, a); }
};

TEST_CASE("kernel arithmetic equals that of OpenSSL") {
  expect_arithmetic_of_openssl<KernelArithmetic<ec::NistP256::prime, P256, true>>();
  expect_arithmetic_of_openssl<KernelArithmetic<ec::NistP256::order, P256, false>>();
  expect_arithmetic_of_openssl<KernelArithmetic<ec::BrainpoolP256r1::prime, BRAINPOOL, true>>();
  expect_arithmetic_of_openssl<KernelArithmetic<ec::BrainpoolP256r1::order, BRAINPOOL, false>>();
}

template <size_t N>
void expect_inverses_of_openssl(const ec::Modulus<N>& modulus) {
  std::mt19937_64 random(5);
  std::vector<ec::Number<N>> numbers = awkward_numbers(modulus);
  for (size_t bit = 0; bit < 64 * N; ++bit) numbers.emplace_back()[bit / 64] = uint64_t{1} << bit % 64;
  for (int i = 0; i < 2000; ++i) {
    ec::Number<N> number;
    for (uint64_t& limb : number.limb) limb = random();
    numbers.push_back(ec::reduce_once(number, 0, modulus.value));
  }
  for (const auto& a : numbers) {
    if (!a.is_zero()) REQUIRE(big(inverse(a, modulus)) == big(a).inverse(big(modulus.value)));
  }
}

TEST_CASE("inverses equal those of OpenSSL") {
  for (const Curve curve : all_curves) {
    ec::with_curve(curve, []<class C>(C) {
      expect_inverses_of_openssl(C::prime);
      expect_inverses_of_openssl(C::order);
    });
  }
}

TEST_CASE("multiples of points on the brainpool curves are those of RFC 7027") {
  std::ifstream file(corpus_file("vectors/brainpool-rfc7027.txt"));
  if (!file) SKIP_TEST("the corpus is absent");
  std::map<std::string, std::string> fields;
  size_t checked = 0;
  for (std::string line; std::getline(file, line);) {
    const size_t equals = line.find(" = ");
    if (equals == std::string::npos) continue;
    fields[line.substr(0, equals)] = line.substr(equals + 3);
    if (!line.starts_with("y_Z")) continue;
    const Curve curve = fields.at("dA").size() > 64 ? Curve::brainpool_p384r1 : Curve::brainpool_p256r1;
    const auto number = [&](const char* name) {
      return crypto::to_curve_number(curve, from_hex(fields.at(name)).value());
    };
    ec::with_curve(curve, [&]<class C>(C) {
      using G = ec::Group<C, ec::PortableArithmetic>;
      const auto product = [&](const crypto::PublicKey& point) {
        const auto result =
            G::to_affine(ec::KeyMultiplier<G>().multiply(point, C::Element::from_bytes(number("dA"))));
        return std::pair(G::plain_x(result.x).to_bytes(), G::plain_y(result.y).to_bytes());
      };
      CHECK(product(crypto::generator_key(curve)) == std::pair(number("x_qA"), number("y_qA")));
      CHECK(product({number("x_qB"), number("y_qB"), curve}) == std::pair(number("x_Z"), number("y_Z")));
    });
    ++checked;
  }
  CHECK(checked == 2);
}

}  // namespace
}  // namespace v2xauth::test

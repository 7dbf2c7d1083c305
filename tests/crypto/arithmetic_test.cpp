#include <random>

#include "crypto/p256/inverse.hpp"
#include "crypto/p256/keys.hpp"
#include "crypto/p256/mulx_arithmetic.hpp"
#include "crypto/p256/portable_arithmetic.hpp"
#include "crypto/signing_key.hpp"
#include "gpu/kernels/p256_field.h"
#include "tests/support/big_number.hpp"
#include "tests/support/catch.hpp"

namespace v2xauth::test {
namespace {

using namespace crypto::p256;

Big big(const U256& number) { return Big(to_bytes(number)); }

/// Words of all zeros and all ones make the rare carries common.
std::vector<U256> awkward_numbers(const Modulus& modulus) {
  const Big m = big(modulus.value);
  std::vector<U256> numbers;
  for (const Big& edge : {Big(), Big(1), Big(2), m - 1, m - 2}) numbers.push_back(from_bytes(edge.bytes()));
  std::mt19937 random(3);
  while (numbers.size() < 150) {
    std::array<uint32_t, 8> words{};
    for (uint32_t& word : words) {
      word = std::array<uint32_t, 5>{0, 1, ~0U, ~1U, static_cast<uint32_t>(random())}.at(random() % 5);
    }
    const auto number = std::bit_cast<U256>(words);
    if (less(number, modulus.value)) numbers.push_back(number);
  }
  return numbers;
}

/// The kernels' arithmetic, with the interface of the CPU's.
struct KernelArithmetic {
  static U256 apply(Number (*function)(Number, Number), const U256& a, const U256& b) {
    return std::bit_cast<U256>(function(std::bit_cast<Number>(a), std::bit_cast<Number>(b)));
  }
  static U256 add(const U256& a, const U256& b) { return apply(field_add, a, b); }
  static U256 subtract(const U256& a, const U256& b) { return apply(field_subtract, a, b); }
  static U256 multiply(const U256& a, const U256& b) { return apply(field_multiply, a, b); }
  static U256 square(const U256& a) { return multiply(a, a); }
  static U256 multiply(const U256& a, const U256& b, const Modulus& /*order*/) {
    return apply(scalar_multiply, a, b);
  }
};

template <class A>
void expect_arithmetic_of_openssl() {
  const Big p = big(prime.value);
  const Big r_inverse_mod_p = Big::power_of_two(256).inverse(p);
  const std::vector<U256> elements = awkward_numbers(prime);
  for (const U256& a : elements) {
    REQUIRE(big(A::square(a)) == big(a) * big(a) * r_inverse_mod_p % p);
    for (const U256& b : elements) {
      REQUIRE(big(A::add(a, b)) == (big(a) + big(b)) % p);
      REQUIRE(big(A::subtract(a, b)) == (big(a) - big(b)) % p);
      REQUIRE(big(A::multiply(a, b)) == big(a) * big(b) * r_inverse_mod_p % p);
    }
  }
  const Big n = big(order.value);
  const Big r_inverse_mod_n = Big::power_of_two(256).inverse(n);
  const std::vector<U256> scalars = awkward_numbers(order);
  for (const U256& a : scalars) {
    for (const U256& b : scalars) {
      REQUIRE(big(A::multiply(a, b, order)) == big(a) * big(b) * r_inverse_mod_n % n);
    }
  }
}

TEST_CASE("portable arithmetic equals that of OpenSSL") {
  expect_arithmetic_of_openssl<PortableArithmetic>();
}

TEST_CASE("kernel arithmetic equals that of OpenSSL") { expect_arithmetic_of_openssl<KernelArithmetic>(); }

#if defined(__x86_64__)
TEST_CASE("mulx arithmetic equals that of OpenSSL") {
  if (!MulxArithmetic::available()) SKIP_TEST("this processor has no mulx or adx");
  expect_arithmetic_of_openssl<MulxArithmetic>();
}
#endif

TEST_CASE("inverses equal those of OpenSSL") {
  std::mt19937_64 random(5);
  for (const Modulus& modulus : {prime, order}) {
    std::vector<U256> numbers = awkward_numbers(modulus);
    for (int bit = 0; bit < 256; ++bit) numbers.push_back(from_bytes(Big::power_of_two(bit).bytes()));
    for (int i = 0; i < 5000; ++i) {
      numbers.push_back(reduce_once({random(), random(), random(), random()}, 0, modulus.value));
    }
    for (const U256& a : numbers) {
      if (!a.is_zero()) REQUIRE(big(inverse(a, modulus)) == big(a).inverse(big(modulus.value)));
    }
  }
}

TEST_CASE("decompression finds the key of OpenSSL and refuses an x that has no point") {
  for (int i = 0; i < 20; ++i) {
    const crypto::PublicKey key = crypto::SigningKey::generate().public_key();
    const bool odd = (key.y.back() & 1) != 0;
    CHECK(decompress(key.x, odd).value() == key);
    CHECK(Big(decompress(key.x, !odd).value().y) == big(prime.value) - Big(key.y));
  }
  CHECK(decompress(Big().bytes(), false).has_value());
  CHECK_FALSE(decompress(Big(1).bytes(), false).has_value());
  CHECK_FALSE(decompress(to_bytes(prime.value), false).has_value());
}

}  // namespace
}  // namespace v2xauth::test

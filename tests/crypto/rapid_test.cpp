#include <deque>
#include <random>

#include "crypto/openssl/curves.hpp"
#include "gpu/keyed/devices.hpp"
#include "gpu/keyed/sample_key.hpp"
#include "tests/support/keyed_backends.hpp"

namespace v2xauth::test {
namespace {

using crypto::RapidJob;
using crypto::RapidKey;
using crypto::Verdict;
using crypto::openssl::Integer;
using crypto::rsa::Number;

Integer integer_of(const Number& number) {
  return Integer(BN_lebin2bn(reinterpret_cast<const uint8_t*>(number.data()), sizeof number, nullptr));
}

/// Mostly limbs that are empty or full, which make the longest carries.
Number awkward_number(size_t limbs, std::mt19937_64& random) {
  Number number{};
  const uint64_t mood = random() % 4;
  for (size_t i = 0; i < limbs; ++i) {
    const std::array<uint64_t, 4> choices = {0, UINT64_MAX, UINT64_MAX - 1, random()};
    number.at(i) = choices.at(random() % 4 == 0 ? random() % 4 : mood);
  }
  return number;
}

Bytes awkward_modulus(size_t bits, std::mt19937_64& random) {
  Bytes bytes(bits / 8);
  crypto::rsa::to_big_endian(awkward_number(bits / 64, random), bytes);
  bytes.front() |= 0x80;
  bytes.back() |= 1;
  return bytes;
}

Number awkward_below(const crypto::rsa::Modulus& modulus, std::mt19937_64& random) {
  Number number = awkward_number(modulus.limbs(), random);
  if (modulus.is_in_range(number)) return number;
  number = modulus.value();
  --number[0];
  return number;
}

TEST_CASE("Montgomery products of RSA's size match OpenSSL's on the CPU and in the kernels") {
  const size_t bits = GENERATE(2048, 3072);
  std::mt19937_64 random(bits);
  const Handle<BN_CTX, BN_CTX_free> scratch(BN_CTX_new());
  const auto device = gpu::make_signing_device(gpu::open_host_device);
  for (int round = 0; round < 20; ++round) {
    const RapidKey key(awkward_modulus(bits, random), {}, {{{0}}});
    const crypto::rsa::Modulus& modulus = key.modulus();
    const Integer n = integer_of(modulus.value());
    const auto multiplier = device->make_multiplier(key);
    for (int pair = 0; pair < 10; ++pair) {
      const Number a = awkward_below(modulus, random);
      const Number b = awkward_below(modulus, random);
      const Integer expected = integer_of(a);
      REQUIRE(BN_mod_mul(expected.get(), expected.get(), integer_of(b).get(), n.get(), scratch.get()) == 1);
      for (const crypto::Instructions instructions : crypto::this_processor().instructions) {
        Number product{};
        modulus.multiply(product.data(), a.data(), b.data(), instructions);
        modulus.multiply(product.data(), product.data(), signing_correction(key).data(), instructions);
        REQUIRE(BN_cmp(integer_of(product).get(), expected.get()) == 0);
      }
      Number product = a;
      multiplier->use_table(std::span(b).first(modulus.limbs()));
      multiplier->multiply({&product, 1}, std::array<crypto::RapidEntries, 1>{});
      REQUIRE(BN_cmp(integer_of(product).get(), expected.get()) == 0);
    }
  }
}

TEST_CASE("the kernels take the roots of awkward numbers") {
  const gpu::SampleKey key(GENERATE(2048, 3072));
  std::mt19937_64 random(3);
  std::vector<Number> numbers = {{0}, {1}, key.primes()[0].prime, key.modulus().value()};
  --numbers.back()[0];
  for (int i = 0; i < 3; ++i) numbers.push_back(awkward_below(key.modulus(), random));
  std::vector<Number> roots = numbers;
  gpu::make_signing_device(gpu::open_host_device)
      ->make_root_taker(key.modulus(), key.primes())
      ->take_roots(roots);
  const Handle<BN_CTX, BN_CTX_free> scratch(BN_CTX_new());
  for (size_t i = 0; i < numbers.size(); ++i) {
    const Integer power = integer_of(roots[i]);
    REQUIRE(BN_mod_exp(power.get(), power.get(), integer_of({65537}).get(),
                       integer_of(key.modulus().value()).get(), scratch.get()) == 1);
    CHECK(BN_cmp(power.get(), integer_of(numbers[i]).get()) == 0);
  }
}

struct RapidJobs : KeyedBackends {
  /// Adds a good job, and returns its signature.
  Bytes& add(const gpu::SampleKey& sample, const std::shared_ptr<const RapidKey>& key) {
    RapidJob job{.key = key, .token = {static_cast<uint8_t>(random()), static_cast<uint8_t>(random())}};
    Number product = key->hash_of(job.token);
    for (size_t position = 0; position < key->positions(); ++position) {
      job.entries.at(position) = key->entry_of(position, random() % 256);
      product = sample.product(product, key->hash_of(job.entries.at(position)));
    }
    Bytes& signature = signatures.emplace_back(sample.modulus().bytes());
    crypto::rsa::to_big_endian(sample.root_of(product), signature);
    job.data = signature;
    jobs.push_back(job);
    return signature;
  }

  static std::shared_ptr<const RapidKey> key_of(const gpu::SampleKey& sample, size_t positions) {
    RapidKey::Values values = RapidKey::free_form_values();
    values.resize(positions);
    return std::make_shared<RapidKey>(sample.modulus_bytes(),
                                      crypto::RapidSalt{static_cast<uint8_t>(positions)}, values);
  }

  std::mt19937_64 random{7};
  std::deque<Bytes> signatures;
  std::vector<RapidJob> jobs;
};

TEST_CASE_METHOD(RapidJobs, "all back ends agree on Rapid signatures under a mix of keys") {
  const std::array samples = {gpu::SampleKey(2048), gpu::SampleKey(3072)};
  const std::array keys = {key_of(samples[0], 32), key_of(samples[1], 32), key_of(samples[0], 1),
                           key_of(samples[1], 10), key_of(samples[0], 31)};
  std::vector<Verdict> expected;
  for (size_t i = 0; i < 70; ++i) {
    const size_t which = i < 20 ? 0 : random() % keys.size();
    Bytes& signature = add(samples.at(which % 2), keys.at(which));
    const uint64_t fate = random() % 7;
    if (fate == 0) signature[random() % signature.size()] ^= 1;
    if (fate == 1) jobs.back().token.at(random() % 16) ^= 1;
    if (fate == 2) jobs.back().entries.at(random() % keys.at(which)->positions()) ^= 1;
    expected.push_back(crypto::verdict_of(fate > 2));
  }
  expect(jobs, expected);
}

TEST_CASE_METHOD(RapidJobs, "a Rapid signature out of range is refused though it solves the equation") {
  const gpu::SampleKey sample(GENERATE(2048, 3072));
  const auto key = key_of(sample, 2);
  const Integer n = integer_of(sample.modulus().value());
  // Only a small one leaves room for the modulus to be added.
  for (bool fits = false; !fits;) {
    jobs.clear();
    Bytes& signature = add(sample, key);
    const Integer sum = crypto::openssl::to_integer(signature);
    REQUIRE(BN_add(sum.get(), sum.get(), n.get()) == 1);
    fits = BN_bn2binpad(sum.get(), signature.data(), static_cast<int>(signature.size())) > 0;
  }
  std::ranges::fill(add(sample, key), 0);
  std::ranges::fill(add(sample, key), 0xff);
  std::ranges::copy(sample.modulus_bytes(), add(sample, key).begin());
  add(sample, key);
  expect(jobs, {Verdict::invalid, Verdict::invalid, Verdict::invalid, Verdict::invalid, Verdict::valid});
}

}  // namespace
}  // namespace v2xauth::test

#include "tools/gpu_check/synthetic_signatures.hpp"

#include "crypto/p256/keys.hpp"
#include "crypto/p256/portable_arithmetic.hpp"
#include "crypto/p256/table_builder.hpp"

namespace v2xauth::gpu_check {
namespace {

using namespace crypto::p256;
using Arithmetic = PortableArithmetic;
using F = Coordinates<Arithmetic>;
using S = Scalars<Arithmetic>;
using P = Points<Arithmetic>;

constexpr TableShape shape{6};

U256 random_scalar(std::mt19937_64& random) {
  return reduce_once({random(), random(), random(), random()}, 0, order.value);
}

crypto::PublicKey random_key(std::mt19937_64& random) {
  while (true) {
    if (const auto key = decompress(to_bytes(random_scalar(random)), random() % 2 == 0)) return *key;
  }
}

std::vector<Affine> table_of(const Affine& point) {
  std::vector<Affine> table(shape.size());
  TableBuilder<Arithmetic>().build(std::array{point}, shape, shape.rows(), table);
  return table;
}

U256 plain_x(const Jacobian& point) {
  const U256 z_inverse = F::from_plain(inverse(F::to_plain(point.z), prime));
  return F::to_plain(F::multiply(point.x, F::square(z_inverse)));
}

}  // namespace

std::vector<crypto::EcdsaJob> synthetic_signatures(size_t count, size_t keys, uint64_t seed) {
  std::mt19937_64 random(seed);
  const std::vector<Affine> generator_table = table_of(P::generator());
  std::vector<crypto::EcdsaJob> jobs(count);
  for (size_t first = 0; first < keys; ++first) {
    const crypto::PublicKey key = random_key(random);
    const std::vector<Affine> key_table = table_of(P::from_key(key).value());
    for (size_t i = first; i < count; i += keys) {
      const U256 u1 = random_scalar(random);
      const U256 u2 = random_scalar(random);
      Jacobian sum;
      add_multiple<Arithmetic>(sum, generator_table.data(), shape, u1);
      add_multiple<Arithmetic>(sum, key_table.data(), shape, u2);
      const U256 r = reduce_once(plain_x(sum), 0, order.value);
      const U256 s = S::multiply(S::from_plain(r), inverse(u2, order));
      jobs[i] = {key, to_bytes(S::multiply(S::from_plain(u1), s)), to_bytes(r), to_bytes(s)};
    }
  }
  return jobs;
}

}  // namespace v2xauth::gpu_check

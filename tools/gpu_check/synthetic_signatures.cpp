#include "tools/gpu_check/checks.hpp"

#include "crypto/curve_facts.hpp"
#include "crypto/ec/key_multiplier.hpp"

namespace v2xauth::gpu_check {
namespace {

using namespace crypto::ec;
using crypto::PublicKey;

template <class C>
class Synthesiser {
 public:
  Synthesiser(Curve curve, uint64_t seed) : curve_(curve), random_(seed) {}

  /// The keys take the forms by turns: compressed, whole and implicit.
  PublicKey random_key(size_t turn) {
    PublicKey key = random_point();
    if (turn % 3 == 1) key = {key.x, G::plain_y(multiplier_.point_of(key).value().y).to_bytes(), curve_};
    if (turn % 3 == 2)
      key =
          implicit_key(key, to_bytes32(crypto::bytes_of(curve_, random_scalar().to_bytes())), random_point());
    return key;
  }

  std::vector<typename Group<C, PortableArithmetic>::Affine> table_of(const PublicKey& key) {
    std::vector<typename G::Affine> table(shape.size());
    TableBuilder<G>().build(std::array{multiplier_.point_of(key).value()}, shape, shape.rows(), table);
    return table;
  }

  crypto::EcdsaJob signature(const PublicKey& key, void* key_table, void* generator_table) {
    using S = typename G::Scalars;
    const U256 u1 = random_scalar();
    const U256 u2 = random_scalar();
    typename G::Jacobian sum;
    add_multiple<G>(sum, {generator_table, shape}, u1);
    add_multiple<G>(sum, {key_table, shape}, u2);
    const U256 r = reduce_once(G::plain_x(G::to_affine(sum).x), 0, C::order.value);
    const U256 s = S::multiply(S::from_plain(r), inverse(u2, C::order));
    return {key, S::multiply(S::from_plain(u1), s).to_bytes(), r.to_bytes(), s.to_bytes()};
  }

 private:
  using G = Group<C, PortableArithmetic>;
  static constexpr TableShape shape{6};

  U256 random_scalar() {
    return reduce_once(U256{random_(), random_(), random_(), random_()}, 0, C::order.value);
  }

  PublicKey random_point() {
    while (true) {
      const PublicKey key{.x = random_scalar().to_bytes(),
                          .curve = curve_,
                          .form = random_() % 2 == 0 ? PublicKey::Form::even_y : PublicKey::Form::odd_y};
      if (multiplier_.point_of(key)) return key;
    }
  }

  Curve curve_;
  std::mt19937_64 random_;
  KeyMultiplier<G> multiplier_;
};

template <class C>
void synthesise(Curve curve, std::span<crypto::EcdsaJob> jobs, size_t first_key, size_t end_key, size_t keys,
                uint64_t seed) {
  Synthesiser<C> synthesiser(curve, seed);
  auto generator_table = synthesiser.table_of(crypto::generator_key(curve));
  for (size_t turn = first_key; turn < end_key; ++turn) {
    const PublicKey key = synthesiser.random_key(turn);
    auto key_table = synthesiser.table_of(key);
    for (size_t i = turn; i < jobs.size(); i += keys) {
      jobs[i] = synthesiser.signature(key, key_table.data(), generator_table.data());
    }
  }
}

}  // namespace

std::vector<crypto::EcdsaJob> synthetic_signatures(size_t count, size_t keys, uint64_t seed) {
  std::vector<crypto::EcdsaJob> jobs(count);
  synthesise<NistP256>(Curve::nist_p256, jobs, 0, keys - keys / 4, keys, seed);
  synthesise<BrainpoolP256r1>(Curve::brainpool_p256r1, jobs, keys - keys / 4, keys, keys, seed);
  return jobs;
}

}  // namespace v2xauth::gpu_check

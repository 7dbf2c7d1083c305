#pragma once

#include "crypto/ec/number.hpp"

/// The curves of FIPS 186 and RFC 5639. Each has a prime order n < p, and p = 3 mod 4.
///
/// A point (x, y) is worked on as (x * twist^2, y * twist^3), which lies on y^2 = x^3 - 3x + twisted_b. That
/// gives the brainpool curves the a = -3 of the NIST ones, so one set of formulas serves all four.
namespace v2xauth::crypto::ec {

struct NistP256 {
  using Element = U256;
  static constexpr Modulus<4> prime{"ffffffff00000001000000000000000000000000ffffffffffffffffffffffff"};
  static constexpr Modulus<4> order{"ffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551"};
  static constexpr Element twist{1};
  static constexpr auto twisted_b =
      Element::from_hex("5ac635d8aa3a93e7b3ebbd55769886bc651d06b0cc53b0f63bce3c3e27d2604b");
};

struct BrainpoolP256r1 {
  using Element = U256;
  static constexpr Modulus<4> prime{"a9fb57dba1eea9bc3e660a909d838d726e3bf623d52620282013481d1f6e5377"};
  static constexpr Modulus<4> order{"a9fb57dba1eea9bc3e660a909d838d718c397aa3b561a6f7901e0e82974856a7"};
  static constexpr auto twist =
      Element::from_hex("3e2d4bd9597b58639ae7aa669cab9837cf5cf20a2c852d10f655668dfc150ef0");
  static constexpr auto twisted_b =
      Element::from_hex("662c61c430d84ea4fe66a7733d0b76b7bf93ebc4af2f49256ae58101fee92b04");
};

struct BrainpoolP384r1 {
  using Element = U384;
  static constexpr Modulus<6> prime{
      "8cb91e82a3386d280f5d6f7e50e641df152f7109ed5456b412b1da197fb71123acd3a729901d1a71874700133107ec53"};
  static constexpr Modulus<6> order{
      "8cb91e82a3386d280f5d6f7e50e641df152f7109ed5456b31f166e6cac0425a7cf3ab6af6b7fc3103b883202e9046565"};
  static constexpr auto twist = Element::from_hex(
      "41dfe8dd399331f7166a66076734a89cd0d2bcdb7d068e44e1f378f41ecbae97d2d63dbc87bccddccc5da39e8589291c");
  static constexpr auto twisted_b = Element::from_hex(
      "7f519eada7bda81bd826dba647910f8c4b9346ed8ccdc64e4b1abd11756dce1d2074aa263b88805ced70355a33b471ee");
};

struct NistP384 {
  using Element = U384;
  static constexpr Modulus<6> prime{
      "fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffeffffffff0000000000000000ffffffff"};
  static constexpr Modulus<6> order{
      "ffffffffffffffffffffffffffffffffffffffffffffffffc7634d81f4372ddf581a0db248b0a77aecec196accc52973"};
  static constexpr Element twist{1};
  static constexpr auto twisted_b = Element::from_hex(
      "b3312fa7e23ee7e4988e056be3f82d19181d9c6efe8141120314088f5013875ac656398d8a2ed19d2a85c8edd3ec2aef");
};

template <size_t N>
constexpr bool is_p256_prime(const Modulus<N>& modulus) {
  if constexpr (N == 4) return modulus.value == NistP256::prime.value;
  return false;
}

/// Calls `use` with the curve's type.
template <class Use>
auto with_curve(Curve curve, const Use& use) {
  switch (curve) {
    case Curve::brainpool_p256r1: return use(BrainpoolP256r1{});
    case Curve::brainpool_p384r1: return use(BrainpoolP384r1{});
    case Curve::nist_p384: return use(NistP384{});
    case Curve::nist_p256: break;
  }
  return use(NistP256{});
}

}  // namespace v2xauth::crypto::ec
